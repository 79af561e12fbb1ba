import { messageOf } from "../common/errors.ts";
import type { Reply } from "../tools/tool.ts";
import { HEARTBEAT_MS } from "./handshake.ts";

const TEXT_HEADERS = {
  "content-type": "text/plain; charset=utf-8",
  "x-content-type-options": "nosniff",
  // Compression would hold a stream's text back.
  "cache-control": "no-store, no-transform",
};

export function refusal(status: number, text: string): Response {
  return new Response(text, { status, headers: TEXT_HEADERS });
}

export function textStream(body: ReadableStream<Uint8Array>): Response {
  return new Response(body, { headers: TEXT_HEADERS });
}

/**
 * Spaces while `work` runs, and then its reply as JSON. By the spaces the caller tells a long
 * wait from a suspended owner. Hanging up stops the work.
 */
export function slowReply(work: (signal: AbortSignal) => Promise<Reply>): Response {
  const hungUp = new AbortController();
  const start = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
    const send = (text: string): void => {
      if (!hungUp.signal.aborted) controller.enqueue(new TextEncoder().encode(text));
    };
    const heartbeat = setInterval(send, HEARTBEAT_MS, " ");
    work(hungUp.signal).catch((error): Reply => ({ text: messageOf(error), isError: true }))
      .then((reply) => {
        clearInterval(heartbeat);
        send(JSON.stringify(reply));
        if (!hungUp.signal.aborted) controller.close();
      });
  };
  return textStream(new ReadableStream({ start, cancel: () => hungUp.abort() }));
}
