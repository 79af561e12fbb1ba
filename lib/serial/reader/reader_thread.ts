import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { NO_CONTEXT, type RpcMessage, RpcPeer } from "../../common/rpc.ts";
import { isGranted, requireFfi } from "../permissions.ts";
import type { PortReader } from "./port_reader.ts";

/** In the npm package it is a bundle beside the main one. */
const ENTRY = new URL(`./reader_worker${extname(import.meta.url)}`, import.meta.url);

/** Deno reads a worker's modules under the sandbox's rules, unlike those of the main thread. */
export function pathsReadByWorker(): string[] {
  return ENTRY.protocol === "file:" ? [fileURLToPath(new URL("../..", ENTRY))] : [];
}

/** This system's reader, on a thread that starts with the first port and serves them all. */
export class Reading<Reader extends PortReader> {
  #started: Promise<Reader> | undefined;
  #worker: Worker | undefined;

  /** `here` makes the same reader on this thread, for where it can have none of its own. */
  constructor(private readonly here: () => Reader, private readonly onThread: boolean = true) {}

  /** Resolves once it can read, so that no port is opened before. */
  reader(): Promise<Reader> {
    return this.#started ??= this.#start();
  }

  close(): void {
    this.#worker?.terminate();
    this.#worker = this.#started = undefined;
  }

  async #start(): Promise<Reader> {
    requireFfi();
    const denied = pathsReadByWorker().find((path) => !isGranted({ name: "read", path }));
    if (denied) {
      console.error(
        `uartlens: without --allow-read=${denied} ports are read on the thread that answers ` +
          "calls, so a heavy call can cost bytes on a fast line.",
      );
    }
    if (denied || !this.onThread) return this.here();
    // Only this kind of worker can let the process end, and it takes no `https:` URL directly.
    const loader = encodeURIComponent(`import ${JSON.stringify(ENTRY)};`);
    const worker = this.#worker = new Worker(new URL(`data:text/javascript,${loader}`), {
      // It keeps nothing, and V8 would still let its garbage grow to tens of megabytes.
      resourceLimits: { maxYoungGenerationSizeMb: 3 },
    });
    let pending = 0;
    const peer = new RpcPeer<Reader>((message) => {
      // It keeps the process alive only while it has work.
      if (message.type === "call" && pending++ === 0) worker.ref();
      worker.postMessage(message);
    }, {});
    worker.on("message", (messages: RpcMessage[]) => {
      for (const message of messages) {
        if (message.type !== "event" && --pending === 0) worker.unref();
        peer.receive(message);
      }
    });
    // Its ports are then lost, and their next try starts a new thread.
    worker.on("error", (error: Error) => {
      peer.close(error);
      this.close();
    });
    await peer.remote.start(undefined, NO_CONTEXT);
    return peer.remote;
  }
}
