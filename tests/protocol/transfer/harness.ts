import { createHash } from "node:crypto";
import { delay } from "../../../lib/common/time.ts";
import type { ByteLink } from "../../../lib/protocol/byte_link.ts";
import { concatBytes } from "../../../lib/protocol/bytes.ts";
import { LinkSession } from "../../../lib/protocol/transfer/link_session.ts";
import type { Transfer } from "../../../lib/protocol/transfer/transfer.ts";

const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

export function sourceOf(bytes: Uint8Array, name = "data.bin") {
  let at = 0;
  return {
    name,
    size: bytes.length,
    read: (count: number) => Promise.resolve(bytes.subarray(at, at += count)),
    sha256: () => sha256(bytes),
  };
}

export function memorySink() {
  const parts: Uint8Array[] = [];
  return {
    write: (bytes: Uint8Array) => Promise.resolve(void parts.push(bytes)),
    sha256: () => sha256(concatBytes(...parts)),
    bytes: () => concatBytes(...parts),
  };
}

/** A link whose other side is `onWrite`, which answers through `feed`. */
export function memoryLink(onWrite: (bytes: Uint8Array) => unknown) {
  const arrived: Uint8Array[] = [];
  let wake = new AbortController();
  return {
    feed(bytes: Uint8Array | readonly number[] | string) {
      arrived.push(
        typeof bytes === "string" ? new TextEncoder().encode(bytes) : concatBytes(bytes),
      );
      wake.abort();
    },
    write: async (bytes: Uint8Array) => void await onWrite(bytes),
    async read(timeoutMs: number, signal: AbortSignal) {
      if (arrived.length === 0 && timeoutMs > 0) {
        wake = new AbortController();
        await delay(timeoutMs, AbortSignal.any([wake.signal, signal])).catch(() => {});
        signal.throwIfAborted();
      }
      return concatBytes(...arrived.splice(0));
    },
  };
}

/** A link to a program on a pseudo-terminal. `address` is socat's. */
export function programLink(address: string, cwd: string) {
  const child = new Deno.Command("socat", {
    args: ["STDIO", address],
    cwd,
    clearEnv: true,
    env: { PATH: "/usr/bin:/bin", HOME: cwd, TERM: "vt100", PS1: "board# " },
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const writer = child.stdin.getWriter();
  const link = memoryLink((bytes) => writer.write(bytes).catch(() => {}));
  const reading = child.stdout.pipeTo(new WritableStream({ write: link.feed }));
  return {
    ...link,
    async [Symbol.asyncDispose]() {
      await writer.close().catch(() => {});
      await Promise.all([reading, child.status]);
    },
  };
}

export function transferOver(
  link: ByteLink,
  options: Partial<Transfer> & { chunkBytes: number; signal?: AbortSignal },
): Transfer {
  const session = new LinkSession(
    link,
    10_000 / 115_200,
    options.signal ?? new AbortController().signal,
  );
  return { session, gapMs: 0, startMs: 20_000, onProgress() {}, ...options };
}
