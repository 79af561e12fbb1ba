/// <reference lib="dom" />
import type { StreamMessage } from "../../lib/web/wire.ts";
import { Connection, type ConnectionState } from "../connection.ts";
import { byId, setText } from "../dom.ts";

const STATES: Record<ConnectionState, { word: string; banner?: string }> = {
  connecting: { word: "Connecting" },
  live: { word: "Live" },
  offline: {
    word: "Offline",
    banner: "The server does not answer. This page connects again as soon as it is back.",
  },
  released: {
    word: "Released",
    banner: "Released: other programs can open the ports. This page connects again when a " +
      "server takes them.",
  },
  unauthorized: { word: "No access" },
};

/** Connects, and keeps the page's word on the server up to date: who it is and whether it is there. */
export function startSession(
  onMessage: (message: StreamMessage) => void,
  onState: () => void,
): Connection {
  const release = byId<HTMLButtonElement>("release");
  const connection = new Connection((state, refusal) => {
    document.body.dataset.connection = state;
    setText(byId("connection"), STATES[state].word);
    setText(byId("banner"), refusal ?? STATES[state].banner ?? "");
    byId("sign-in").hidden = state !== "unauthorized";
    byId("app").inert = state === "unauthorized";
    release.disabled = state !== "live";
    onState();
  });
  release.onclick = () => {
    release.disabled = true;
    connection.release().catch((error: Error) => {
      release.disabled = !connection.isLive;
      setText(byId("banner"), `Not released: ${error.message}. Try "uartlens release".`);
    });
  };
  connection.follow((message) => {
    if (message.owner) {
      setText(byId("owner-name"), message.owner.client);
      byId("owner-name").title = `${message.owner.client}, process ${message.owner.pid}`;
    }
    onMessage(message);
  });
  return connection;
}
