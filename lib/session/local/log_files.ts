import { basename } from "node:path";
import { keyOfPatterns, NO_PATTERNS } from "../../analysis/project_lines.ts";
import { DEFAULT_ENCODING } from "../../common/encoding.ts";
import { settlesWithin, UNBOUNDED } from "../../common/waiting.ts";
import type { LinePatterns } from "../../config/project.ts";
import type { Settings } from "../../config/settings.ts";
import { FileLog } from "../../log/file/file_log.ts";
import type { Call } from "../call.ts";
import type { Source } from "../source.ts";
import { existingFile } from "./file_roots.ts";

/** A question is mostly followed by others about the same file, or one beside it. */
const KEPT_FILES = 3;

const opened = new Map<string, Promise<FileLog>>();

/** A log file inside the file roots. Reading it goes on after a call whose time is up. */
export async function fileSource(file: string, call: Call): Promise<Source> {
  const path = await existingFile(file, call.settings);
  const opening = openLogFile(
    path,
    await Deno.stat(path),
    call.settings,
    call.session.patternsFor(),
  );
  const isRead = await settlesWithin(call.remainingMs, opening, call.signal);
  call.signal.throwIfAborted();
  if (!isRead) throw new Error(`${JSON.stringify(file)} is still being read. Call again.`);
  const log = await opening;
  const name = basename(path);
  return { log, label: name, name, cleared: log.oldest - 1, isFile: true, notes: [] };
}

export function openLogFile(
  path: string,
  { size, mtime, ctime }: Deno.FileInfo,
  { encoding = DEFAULT_ENCODING }: Settings,
  patterns: LinePatterns = NO_PATTERNS,
): Promise<FileLog> {
  const key = JSON.stringify([path, size, mtime, ctime, encoding, keyOfPatterns(patterns)]);
  const opening = opened.get(key) ?? FileLog.open(path, encoding, UNBOUNDED.signal, patterns);
  opening.catch(() => opened.delete(key));
  opened.delete(key);
  opened.set(key, opening);
  if (opened.size > KEPT_FILES) opened.delete(opened.keys().next().value!);
  return opening;
}
