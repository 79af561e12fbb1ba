import { type Connection, noLinesError } from "../connection.ts";
import type { Inbox } from "../inbox.ts";
import { SerialError } from "../serial_like.ts";
import { Socket } from "./socket.ts";

const unchanged = (bytes: Uint8Array): Uint8Array => bytes;

/** Raw TCP carries bytes and nothing else: the server alone decides the settings and the lines. */
export async function connectTcp(url: string, inbox: Inbox): Promise<Connection> {
  const socket = await Socket.connect(url, inbox);
  socket.receive(unchanged);
  const nextStep = "Use rfc2217:// if the server offers it.";
  const refuseLines = (): never => {
    throw noLinesError(url, nextStep);
  };
  return {
    write: (bytes, signal) => socket.write(bytes, signal, unchanged),
    setSignals: refuseLines,
    getSignals: refuseLines,
    reconfigure(): never {
      throw new SerialError("unsupported", `The server of ${url} sets its baud rate. ${nextStep}`);
    },
    close: () => socket.close(),
  };
}
