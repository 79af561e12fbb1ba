import { messageOf } from "../common/errors.ts";
import { lazily } from "../common/lazily.ts";
import type { RpcContext } from "../common/rpc.ts";
import { escapeControls } from "../common/text.ts";
import type { Reply } from "../session/result.ts";
import type { Tool } from "../tools/tool.ts";
import { HostLink } from "./host_link.ts";
import { FLASHER_GOES_ON } from "./lasting_flasher.ts";
import type { HostEnd } from "./link.ts";

/** This process's session. It joins the host at the first call that needs a port. */
export class Connection extends HostLink {
  /** Runs a tool wherever the ports are. Every failure becomes a reply. */
  async call(
    name: string,
    given: Record<string, unknown> | undefined,
    context: RpcContext<string>,
    limitMs: number = this.environment.limits.callMs,
  ): Promise<Reply> {
    const start = performance.now();
    try {
      const { tool, args } = await checkedCall(name, given);
      for (let isRepeat = false;; isRepeat = true) {
        const { host, notes } = await this.#hostFor(tool.ports?.(args));
        await this.project.deliver();
        const spentMs = performance.now() - start;
        const timing = { remainingMs: limitMs - spentMs, earlierMs: isRepeat ? spentMs : 0 };
        const takingOver = this.takingOver;
        const calling = host.call({ name, args, ...timing, notes }, context);
        await calling.catch(() => {});
        // A read or a wait that the host's end has cut short goes on under the next host.
        const isCut = takingOver !== this.takingOver && !this.closed.signal.aborted;
        if (isCut && tool.annotations.readOnlyHint && !context.signal.aborted) continue;
        if (isCut && name === "flash_board" && this.flashers.ended) {
          throw new Error(FLASHER_GOES_ON);
        }
        const reply = await calling;
        if (notes === this.notes && !reply.isError && !context.signal.aborted) this.notes = [];
        return reply;
      }
    } catch (error) {
      return (await import("../render/reply.ts")).errorReply(error, this.settings.replyBytes);
    }
  }

  async #hostFor(
    need: ReturnType<NonNullable<Tool["ports"]>>,
  ): Promise<{ host: Pick<HostEnd, "call">; notes: string[] }> {
    if (need === "none") return { host: this.#portless, notes: [] };
    if (need === "unneeded") return { host: this.joined?.link ?? this.#portless, notes: [] };
    try {
      if (!this.joined && this.flashers.ended) throw new Error(FLASHER_GOES_ON);
      const { link } = await this.join({ reopens: need === "reopens" });
      return { host: link, notes: this.notes };
    } catch (error) {
      if (need !== "optional") throw error;
      const note = `No port was read. ${escapeControls(messageOf(error))}`;
      return { host: this.#portless, notes: [note] };
    }
  }

  /** Stands in for the host in a call that can do without ports. */
  readonly #portless: Pick<HostEnd, "call"> = {
    call: async (request, context) => {
      const [{ Session }, { runTool }] = await Promise.all([
        import("../session/session.ts"),
        import("./run_tool.ts"),
      ]);
      const session = new Session(await this.identity(), this.client, this.environment);
      return await runTool(session, request, context);
    },
  };
}

/** The tools load at the first call, which most subcommands never make. */
async function checkedCall(
  name: string,
  given: Record<string, unknown> | undefined,
): Promise<{ tool: Tool; args: Record<string, unknown> }> {
  const [{ toolNamed }, { parseArguments }] = await loadTools();
  const tool = toolNamed(name);
  return { tool, args: parseArguments(tool, given) };
}

const loadTools = lazily(() =>
  Promise.all([import("../tools/all_tools.ts"), import("../tools/arguments.ts")])
);
