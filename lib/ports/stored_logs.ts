/** The logs of boards that are not plugged in now. */
import { join } from "node:path";
import type { LinePatterns } from "../config/project.ts";
import { Log } from "../log/log.ts";
import { History } from "../log/store/history.ts";
import type { LogFolder } from "../log/store/log_folder.ts";
import { type PortNames, readNames } from "../log/store/port_names.ts";
import { timesOf } from "../log/store/segment_times.ts";
import { fileNameFor } from "../log/store/tee_file.ts";
import { isAny, spellingsOf } from "./port_policy.ts";
import type { PortUser } from "./port_user.ts";

export interface StoredPort extends Partial<PortNames> {
  /** The name of its folder. */
  id: string;
  lastTime: number;
  /** What the user's project file says of its boots and crashes. */
  patterns?: LinePatterns;
}

/** Those that a user may reach, the most recently heard first. */
export async function storedPorts(folder: LogFolder, user: PortUser): Promise<StoredPort[]> {
  const { policy, settings } = user;
  const found: StoredPort[] = [];
  for (const id of await folder.ports()) {
    const names = await readNames(join(folder.path, id));
    const path = names.path ?? settings.ports.find(({ path }) => fileNameFor(path) === id)?.path;
    if (policy.restricted && !(path && policy.specFor(path))) continue;
    await folder.survey(id);
    const newest = folder.segmentsOf(id).at(-1);
    if (!newest) continue;
    const info = { ...names, path: path ?? `/dev/${id}` };
    const alias = policy.aliasFor(info) ?? names.alias;
    const { patterns } = policy.entryFor(info) ?? policy.entryCalled(alias ?? info.path) ?? {};
    found.push({ ...names, id, path, alias, patterns, lastTime: timesOf(newest)?.[1] ?? 0 });
  }
  return found.sort((a, b) => b.lastTime - a.lastTime);
}

export function isCalled({ id, path, alias, serialNumber }: StoredPort, name: string): boolean {
  const known = [id, alias, serialNumber, ...path ? spellingsOf({ path }) : []];
  return isAny(known, name) || isAny([id], fileNameFor(name.trim()));
}

export async function openStored(folder: LogFolder, { id, patterns }: StoredPort): Promise<Log> {
  const log = new Log(0, new History(folder, id));
  log.usePatterns(patterns);
  await log.resume();
  return log;
}
