import { existsSync } from "node:fs";
import { basename } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { delay } from "../../common/time.ts";
import { settlesWithin } from "../../common/waiting.ts";
import { requireFileAccess } from "../../config/file_access.ts";
import { NO_PROJECT, type Project } from "../../config/project.ts";
import type { Settings } from "../../config/settings.ts";
import { isGranted } from "../../serial/permissions.ts";

/** Polling, because file events miss network drives and editors that save by renaming. */
const POLL_MS = 250;
/** A host that is suspended or gone is for the next call to report. */
const DELIVER_MS = 1000;
/** An editor empties or moves the file before it writes it. */
const SAVE_MS = 30;
const MAX_BYTES = 1024 * 1024;

/** What is at the path. With neither part, no file is. */
interface Content {
  text?: string;
  problem?: string;
}

/** A session's project file, which its own process reads. */
export class ProjectFile {
  #project = NO_PROJECT;
  #content: Content = {};
  #reading: Promise<unknown> = Promise.resolve();
  /** Where changes go, and the version that was last sent there. */
  #host:
    | { send(project: Project): Promise<unknown>; has: Project; done?: Promise<unknown> }
    | undefined;

  constructor(private readonly settings: Pick<Settings, "project" | "home" | "given">) {}

  /** The project as the file has it now. Never rejects. */
  read(): Promise<Project> {
    const reading = this.#reading.then(() => this.#update()).then(() => this.#project);
    this.#reading = reading;
    return reading;
  }

  /** From now on each change is sent to a host, in place of any earlier one. It `has` a version. */
  async watch(
    has: Project,
    send: (project: Project) => Promise<unknown>,
    until: AbortSignal,
  ): Promise<void> {
    const host = this.#host = { send, has };
    while (this.settings.project && this.#host === host && !until.aborted) {
      await delay(POLL_MS, until).then(() => this.deliver(), () => {});
    }
  }

  /** Resolves once the host has put the file in force as it is now. */
  async deliver(): Promise<void> {
    const project = await this.read();
    const host = this.#host;
    if (host && project !== host.has) {
      host.has = project;
      host.done = host.send(project).catch(() => {}).then(() => host.done = undefined);
    }
    if (host?.done) await settlesWithin(DELIVER_MS, host.done);
  }

  async #update(): Promise<void> {
    const { project: path, home } = this.settings;
    if (!path) return;
    const isKnown = ({ text, problem }: Content): boolean =>
      text === this.#content.text && problem === this.#content.problem;
    if (isKnown(this.#contentOf(path))) return;
    if (this.#project.path) await delay(SAVE_MS);
    const { text, problem } = this.#content = this.#contentOf(path);
    try {
      if (problem) throw new Error(problem);
      this.#project = text === undefined
        ? NO_PROJECT
        : { path, boards: (await import("./parse_project.ts")).parseProject(text, path, home) };
    } catch (error) {
      const { boards } = this.#project;
      const outcome = boards.length > 0 ? "The last good version stays" : "The file is not";
      const cause = messageOf(error).replace(/\.$/, "");
      this.#project = { path, boards, problem: `${cause}. ${outcome} in force.` };
    }
  }

  /** Every call waits for this, and a trip through the thread pool costs more than the read. */
  #contentOf(path: string): Content {
    const isNamed = this.settings.given.includes("project");
    if (!isNamed && !(isGranted({ name: "read", path }) && existsSync(path))) return {};
    try {
      requireFileAccess("The project file", path, "read");
      const { isFile, size } = Deno.statSync(path);
      if (!isFile) return { problem: `${basename(path)} is not a regular file` };
      if (size > MAX_BYTES) return { problem: `${basename(path)} is over the limit of 1 MiB` };
      return { text: Deno.readTextFileSync(path) };
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) return { problem: messageOf(error) };
      return isNamed ? { problem: `${path}, from SERIAL_PROJECT, does not exist` } : {};
    }
  }
}
