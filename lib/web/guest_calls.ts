import { z } from "zod";
import { Reader } from "../tools/reader.ts";
import type { Reply } from "../tools/tool.ts";
import type { ToolRunner, ViewSettings } from "../tools/tool_runner.ts";

const MAX_GUESTS = 64;

const regex = z.object({ source: z.string(), flags: z.string() })
  .transform(({ source, flags }) => new RegExp(source, flags)).optional();

const guestCall = z.object({
  guest: z.string().max(64),
  name: z.string(),
  args: z.record(z.string(), z.unknown()),
  view: z.object({
    ports: z.array(z.object({ path: z.string() })),
    replyBytes: z.int().min(1),
    dedup: z.int().min(0),
    include: regex,
    exclude: regex,
  }),
});

/** A second server's call, as it goes over the wire. */
export function encodeGuestCall(
  guest: string,
  name: string,
  args: unknown,
  view: ViewSettings,
): string {
  const { ports, replyBytes, dedup } = view;
  const [include, exclude] = [view.include, view.exclude]
    .map((pattern) => pattern && { source: pattern.source, flags: pattern.flags });
  return JSON.stringify({
    guest,
    name,
    args,
    view: { ports, replyBytes, dedup, include, exclude },
  });
}

/** Answers second servers, each with its own read position. */
export class GuestCalls {
  readonly #readers = new Map<string, Reader>();

  constructor(private readonly runner: () => ToolRunner) {}

  answer(body: unknown, signal: AbortSignal): Promise<Reply> {
    const { guest, name, args, view } = guestCall.parse(body);
    const reader = this.#readers.get(guest) ?? new Reader();
    // A Map keeps insertion order, so its first key is the guest that called longest ago.
    this.#readers.delete(guest);
    this.#readers.set(guest, reader);
    if (this.#readers.size > MAX_GUESTS) this.#readers.delete(this.#readers.keys().next().value!);
    return this.runner().callForGuest(
      name,
      args,
      { include: undefined, exclude: undefined, ...view },
      reader,
      signal,
    );
  }
}
