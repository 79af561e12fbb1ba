/** The reader's thread. It does nothing but take bytes, so it keeps up whatever the other does. */
import { parentPort } from "node:worker_threads";
import { type RpcMessage, RpcPeer } from "../../common/rpc.ts";
import { DARWIN } from "../darwin/darwin_dialect.ts";
import { LINUX } from "../linux/linux_dialect.ts";
import { loadLibc } from "../posix/libc.ts";
import { PosixReader } from "../posix/posix_reader.ts";
import { loadKernel32 } from "../windows/kernel32.ts";
import { WindowsReader } from "../windows/windows_reader.ts";
import type { Taken } from "./port_reader.ts";

const reader = Deno.build.os === "windows"
  ? new WindowsReader(loadKernel32())
  : new PosixReader(loadLibc(), Deno.build.os === "darwin" ? DARWIN : LINUX);

/** The ports that were ready together share one post, which costs more than their bytes do. */
const outbox: RpcMessage[] = [];

function post(): void {
  const messages = outbox.splice(0);
  const buffers = messages.flatMap((message) =>
    message.type === "event" ? (message.value as Taken).bytes.buffer as ArrayBuffer : []
  );
  parentPort!.postMessage(messages, buffers);
}

const peer = new RpcPeer((message) => {
  if (outbox.push(message) === 1) queueMicrotask(post);
}, reader);
parentPort!.on("message", (message) => peer.receive(message));
