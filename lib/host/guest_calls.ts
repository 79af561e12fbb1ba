import { z } from "zod";
import { Reader } from "../session/bookmark.ts";
import type { Reply } from "../tools/tool.ts";
import type { ToolRunner, ViewSettings } from "./tool_runner.ts";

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
  readonly #pending = new Set<Promise<Reply>>();

  constructor(private readonly runner: ToolRunner) {}

  async answer(body: string, signal: AbortSignal): Promise<Reply> {
    const { data: call } = guestCall.safeParse(JSON.parse(body));
    if (!call) throw new Error("The owner is another version of uartlens. Restart both servers.");
    const view = { include: undefined, exclude: undefined, ...call.view };
    const reader = this.#readerOf(call.guest);
    const reply = this.runner.callForGuest(call.name, call.args, view, reader, signal);
    this.#pending.add(reply);
    return await reply.finally(() => this.#pending.delete(reply));
  }

  /** Resolves when the calls that are under way have ended. */
  idle(): Promise<unknown> {
    return Promise.allSettled(this.#pending);
  }

  #readerOf(guest: string): Reader {
    const reader = this.#readers.get(guest) ?? new Reader();
    // A Map keeps insertion order, so its first key is the guest that called longest ago.
    this.#readers.delete(guest);
    this.#readers.set(guest, reader);
    if (this.#readers.size > MAX_GUESTS) this.#readers.delete(this.#readers.keys().next().value!);
    return reader;
  }
}
