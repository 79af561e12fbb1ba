import type { RpcContext } from "../common/rpc.ts";
import { escapeControls, shorten, sizeOf } from "../common/text.ts";
import { writeAs } from "../log/authors.ts";
import { errorReply, portNewsLines, renderReply } from "../render/reply.ts";
import { Call } from "../session/call.ts";
import { newsOf } from "../session/news.ts";
import type { Reply } from "../session/result.ts";
import type { Session } from "../session/session.ts";
import { toolNamed } from "../tools/all_tools.ts";
import { PROGRESS_MS } from "./handshake.ts";
import type { ToolRequest } from "./link.ts";

/** The one path of every call: run, render, and only then note what the session has been told. */
export async function runTool(
  session: Session,
  { name, args, remainingMs, earlierMs, notes }: ToolRequest,
  { signal, emit }: RpcContext<string>,
): Promise<Reply> {
  const call = new Call(session, signal, remainingMs, earlierMs);
  const maxBytes = session.settings.replyBytes;
  const ticker = setInterval(() => emit(call.progress()), PROGRESS_MS);
  const { problem } = session.project;
  // It is in every reply until it is mended, since the boards are not as the file says.
  const standing = problem ? [shorten(escapeControls(problem), Math.min(400, maxBytes / 4))] : [];
  session.lastCall = performance.now();
  try {
    const result = await writeAs(session, () => toolNamed(name).run(args, call));
    const { board } = result;
    const news = board && await newsOf(call, board, result);
    const ofPorts = await Promise.all(
      (result.ports ?? []).flatMap(({ board, name, covers }) =>
        board ? newsOf(call, board, { covers }).then((news) => ({ board, name, news })) : []
      ),
    );
    const { lines, told } = portNewsLines(ofPorts, maxBytes);
    const { reply, body } = await renderReply(result, {
      news,
      notes: [...lines, ...notes, ...standing],
      maxBytes,
    });
    // Nobody reads the reply to a cancelled call.
    if (signal.aborted) return reply;
    for (const { board, news } of told) session.bookmark(board).tell(news.told);
    if (!board || !news) return reply;
    const bookmark = session.bookmark(board);
    bookmark.tell(news.told);
    if (body.read) bookmark.advance(body.read);
    for (const [other, position] of body.alsoRead ?? []) session.bookmark(other).advance(position);
    bookmark.rawOffset = body.rawRead ?? bookmark.rawOffset;
    return reply;
  } catch (error) {
    const reply = errorReply(error, maxBytes - sizeOf(standing));
    return { ...reply, text: [reply.text, ...standing].join("\n") };
  } finally {
    clearInterval(ticker);
  }
}
