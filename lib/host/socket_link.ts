/** A link between two processes: remote calls over a WebSocket. */
import { Buffer } from "node:buffer";
import { deserialize, serialize } from "node:v8";
import { type RpcContext, RpcPeer } from "../common/rpc.ts";
import { afterInput } from "../common/waiting.ts";
import type { Reply } from "../session/result.ts";
import { ANSWER_MS } from "./handshake.ts";
import type { Host } from "./host.ts";
import type { HostEnd, Link, SessionEnd, ToolRequest } from "./link.ts";

/** When it was sent. Both ends read the same machine's clock. */
type Dated = ToolRequest & { sentAt: number };

/**
 * The host's answer to every message. Deno's WebSocket client cannot turn off Nagle's algorithm, so
 * it holds a message until the one before is acknowledged, which takes 40 ms if nothing comes back.
 */
const RECEIPT = "";
/**
 * That client also writes the head of a message over 1 KB by itself, and then holds the rest, unless
 * it fills whole segments. So those between go in pieces. A piece of this size means that more follow.
 */
const PIECE_BYTES = 1000;
const WHOLE_SEGMENTS_BYTES = 128 * 1024;

function* piecesOf(bytes: Uint8Array): Generator<Uint8Array> {
  if (bytes.length >= WHOLE_SEGMENTS_BYTES) return yield bytes;
  for (let at = 0; at <= bytes.length; at += PIECE_BYTES) {
    yield bytes.subarray(at, at + PIECE_BYTES);
  }
}

/** V8's own format carries regexes and bytes, which JSON does not. */
function peerOn<Remote>(
  socket: WebSocket,
  side: "host" | "session",
  local: object,
  gone: () => Error,
): RpcPeer<Remote> {
  const peer = new RpcPeer<Remote>((message) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    const bytes = serialize(message);
    for (const piece of side === "session" ? piecesOf(bytes) : [bytes]) socket.send(piece);
  }, local);
  const pieces: Uint8Array[] = [];
  socket.binaryType = "arraybuffer";
  socket.addEventListener("message", ({ data }) => {
    if (data === RECEIPT) return;
    pieces.push(new Uint8Array(data));
    if (side === "host" && data.byteLength === PIECE_BYTES) return;
    const whole = pieces.length === 1 ? pieces.pop()! : Buffer.concat(pieces.splice(0));
    peer.receive(deserialize(whole));
  });
  socket.addEventListener("close", () => peer.close(gone()));
  return peer;
}

/** Serves the session at the other end, which ends when the socket does. */
export function serveSession(socket: WebSocket, host: Host): void {
  const end: HostEnd = {
    join: (hello) => hosted.join(hello),
    setProject: (project) => hosted.setProject(project),
    follow: (request, context) => hosted.follow(request, context),
    terminalPort: (name, context) => hosted.terminalPort(name, context),
    terminal: (port, context) => hosted.terminal(port, context),
    press: (keys, context) => hosted.press(keys, context),
    personsLink: () => hosted.personsLink(),
    call(request, context): Promise<Reply> {
      // Its caller has given up on this host, and has been told that nothing was done.
      const isStale = Date.now() - (request as Dated).sentAt > ANSWER_MS / 2;
      if (isStale) throw new Error("The host was busy or suspended, and did nothing. Call again.");
      return hosted.call(request, context);
    },
  };
  socket.addEventListener("message", () => {
    if (socket.readyState === WebSocket.OPEN) socket.send(RECEIPT);
  });
  const peer = peerOn<SessionEnd>(socket, "host", end, () => new Error("The session has ended."));
  const hosted = host.accept(peer.remote, true);
  socket.addEventListener("close", () => hosted.leave());
}

/** The session's end of an open socket. `host` names the other process in errors. */
export function linkOver(socket: WebSocket, end: SessionEnd, host: string): Link {
  const gone = (): Error =>
    new Error(
      `The host, ${host}, has gone. Call again; but a write may have been sent, so read the log first.`,
    );
  const { remote } = peerOn<HostEnd>(socket, "session", end, gone);
  return {
    join: remote.join,
    setProject: remote.setProject,
    follow: remote.follow,
    terminalPort: remote.terminalPort,
    terminal: remote.terminal,
    press: remote.press,
    personsLink: remote.personsLink,
    leave: () => socket.close(),
    /** Progress is also the sign of life by which a long call is told from a suspended host. */
    call(request, { signal, emit }: RpcContext<string>): Promise<Reply> {
      const { promise, resolve, reject } = Promise.withResolvers<Reply>();
      const silent = new AbortController();
      const listen = (): () => void =>
        afterInput(ANSWER_MS, () => {
          reject(notAnswering(host));
          silent.abort();
        });
      let stopListening = listen();
      const dated: Dated = { ...request, sentAt: Date.now() };
      remote.call(dated, {
        signal: AbortSignal.any([signal, silent.signal]),
        emit(progress): void {
          stopListening();
          stopListening = listen();
          emit(progress);
        },
      }).then(resolve, reject).finally(() => stopListening());
      return promise;
    },
  };
}

export function notAnswering(host: string): Error {
  return new Error(
    `The host, ${host}, does not answer; it may be suspended. Resume or stop it, ` +
      "or set SERIAL_WEB to a free port.",
  );
}
