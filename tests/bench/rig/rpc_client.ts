import { spawn } from "node:child_process";
import { once } from "node:events";
import { messageOf } from "../../../lib/common/errors.ts";

interface ToolReply {
  text: string;
  isError: boolean;
}

interface Message {
  id?: number;
  method?: string;
  result?: unknown;
  error?: { message: string };
}

const ANSWER_LIMIT_MS = 120_000;
const EXIT_LIMIT_MS = 3000;

/** JSON-RPC over a child's stdio and nothing more, so that the client's time is not measured. */
export class RpcClient {
  readonly #child;
  readonly #ended: Promise<unknown>;
  readonly #waiting = new Map<number, (message: Message) => void>();
  #lastId = 0;
  #stderr = "";

  constructor([program, ...args]: string[], env: Record<string, string>, cwd?: string) {
    this.#child = spawn(program, args, { env, cwd });
    this.#child.stdin.on("error", () => {});
    this.#child.stderr.on("data", (chunk) => this.#stderr = (this.#stderr + chunk).slice(-2000));
    let unfinished = "";
    this.#child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop()!;
      for (const line of lines.filter((line) => line.startsWith("{"))) {
        const message: Message = JSON.parse(line);
        if (!message.method) this.#waiting.get(message.id!)?.(message);
      }
    });
    this.#ended = once(this.#child, "close").then(
      ([code, signal]) => signal ?? `exit ${code}`,
      messageOf,
    ).then((cause) => {
      const error = { message: `${program} ended (${cause}). ${this.#stderr}`.trim() };
      for (const answer of this.#waiting.values()) answer({ error });
    });
  }

  get pid(): number {
    return this.#child.pid!;
  }

  request<Result>(method: string, params: object = {}): Promise<Result> {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      const answer = ({ result, error }: Message) => {
        this.#waiting.delete(id);
        clearTimeout(timer);
        if (error) reject(new Error(`${method}: ${error.message}`));
        else resolve(result as Result);
      };
      const timer = setTimeout(() => answer({ error: { message: "no answer" } }), ANSWER_LIMIT_MS);
      this.#waiting.set(id, answer);
      this.#send({ id, method, params });
    });
  }

  async initialize() {
    const result = await this.request<
      { serverInfo: { name: string; version: string }; instructions?: string }
    >("initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "bench", version: "1" },
    });
    this.#send({ method: "notifications/initialized" });
    return result;
  }

  async callTool(name: string, args: object): Promise<ToolReply> {
    const { content, isError = false } = await this.request<
      { content: { text: string }[]; isError?: boolean }
    >("tools/call", { name, arguments: args });
    return { text: content.map(({ text }) => text).join("\n"), isError };
  }

  #send(message: object) {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  async [Symbol.asyncDispose]() {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), EXIT_LIMIT_MS);
    await this.#ended;
    clearTimeout(timer);
  }
}
