import type { LineBatch } from "../analysis/line.ts";
import { Backlog } from "./backlog.ts";
import { BUILT_IN_PROFILES } from "./rules/built_in.ts";
import { Correlator } from "./correlator.ts";
import { Detector } from "./detector.ts";
import { SlowRuleError } from "./rules/line_reader.ts";
import type { Profile } from "./rules/profile.ts";
import { reportMesh, type ReportOptions, reportPorts } from "./report.ts";
import { type Span, Spans } from "./spans.ts";
import type { TopologySnapshot } from "./snapshot.ts";
import { messageOf } from "../common/errors.ts";
import type { Clock } from "../common/time.ts";
import { requireFileAccess } from "../config/file_access.ts";

/** Where the rules come from. */
interface RuleSource {
  readonly origin: NonNullable<TopologySnapshot["profile"]>["origin"];
  readonly problem?: string;
  feed(span: Span, batch: LineBatch): void;
  /** The correlator to report from, brought up to `now`. */
  best(now: number): Promise<Correlator | undefined>;
}

type ReadText = (path: string) => Promise<string>;

/** Follows the mesh across all ports of the bench. */
export class MeshWatch {
  readonly #spans = new Spans();
  readonly #source: RuleSource | undefined;
  readonly #clock: Clock;

  /** `setting` is a built-in profile, a rules file, `off`, or nothing to detect a profile. */
  static async create(
    setting: string | undefined,
    clock: Clock,
    read: ReadText = readRulesFile,
  ): Promise<MeshWatch> {
    return new MeshWatch(await openSource(setting?.trim() || "detect", read), clock);
  }

  private constructor(source: RuleSource | undefined, clock: Clock) {
    this.#source = source;
    this.#clock = clock;
  }

  feed(port: string, batch: LineBatch): void {
    if (!batch.marker) this.#source?.feed(this.#spans.current(port, batch.time), batch);
  }

  setCapturing(port: string, capturing: boolean): void {
    this.#spans.setCapturing(port, capturing, this.#clock());
  }

  async snapshot(options: ReportOptions): Promise<TopologySnapshot> {
    const source = this.#source;
    const correlator = await source?.best(this.#clock());
    if (!source || !correlator) {
      const problem = source ? source.problem : "SERIAL_TOPOLOGY is off, so no log is examined.";
      return { problem, ...reportPorts(this.#spans, options) };
    }
    return {
      profile: { name: correlator.profile.name, origin: source.origin },
      problem: source.problem,
      ...reportMesh(correlator, this.#spans, this.#clock(), options),
    };
  }
}

async function openSource(setting: string, read: ReadText): Promise<RuleSource | undefined> {
  const word = setting.toLowerCase();
  if (word === "off") return undefined;
  if (word === "detect") return new Detector();
  const builtIn = BUILT_IN_PROFILES.find(({ name }) => name === word.replace("-idf-example", ""));
  if (!builtIn) {
    const text = await read(setting);
    return new RulesFile(setting, read, { text, profile: await parse(text, setting) });
  }
  const correlator = new Correlator(await parse(builtIn.yaml, builtIn.name), { trusted: true });
  return {
    origin: "built-in",
    feed: (span, batch) => correlator.feed(span, batch),
    best: (now) => {
      correlator.settle(now);
      return Promise.resolve(correlator);
    },
  };
}

async function parse(text: string, name: string): Promise<Profile> {
  return (await import("./rules/rules_file.ts")).parseRules(text, name);
}

export async function readRulesFile(path: string): Promise<string> {
  const { MAX_YAML_BYTES } = await import("../common/yaml_document.ts");
  try {
    requireFileAccess("Reading it", path, "read");
    const { isFile, size } = await Deno.stat(path);
    if (!isFile) throw new Error("it is not a file");
    if (size > MAX_YAML_BYTES) throw new Error("it is over the limit of 1 MiB");
    return await Deno.readTextFile(path);
  } catch (error) {
    const cause = error instanceof Deno.errors.NotFound ? "no such file" : messageOf(error);
    const names = BUILT_IN_PROFILES.map(({ name }) => name).join(", ");
    throw new Error(`Cannot read the rules file ${path}: ${cause}. Built-in profiles: ${names}.`);
  }
}

/** A user's rules. An edit takes effect at the next report, on the recent lines too. */
class RulesFile implements RuleSource {
  readonly origin = "file";
  readonly #path: string;
  readonly #backlog = new Backlog();
  #text: string;
  #correlator: Correlator;
  #mistake: string | undefined;
  #slowRule: string | undefined;

  constructor(
    path: string,
    private readonly read: ReadText,
    { text, profile }: { text: string; profile: Profile },
  ) {
    this.#path = path;
    this.#text = text;
    this.#correlator = new Correlator(profile);
  }

  get problem(): string | undefined {
    return [this.#mistake, this.#slowRule].filter(Boolean).join(" ") || undefined;
  }

  feed(span: Span, batch: LineBatch): void {
    this.#backlog.push(span, batch);
    this.#attempt(() => this.#correlator.feed(span, batch));
  }

  async best(now: number): Promise<Correlator | undefined> {
    try {
      const text = await this.read(this.#path);
      const profile = text === this.#text ? undefined : await parse(text, this.#path);
      if (profile && text !== this.#text) this.#restart(text, profile);
      this.#mistake = undefined;
    } catch (error) {
      this.#mistake = `${messageOf(error)} (The last rules that loaded stay in use.)`;
    }
    this.#attempt(() => this.#correlator.settle(now));
    // Without the lines that came since, every message would look lost.
    return this.#slowRule ? undefined : this.#correlator;
  }

  #restart(text: string, profile: Profile): void {
    const entries = this.#backlog.entries(this.#correlator.claims());
    this.#text = text;
    this.#slowRule = undefined;
    this.#correlator = new Correlator(profile);
    this.#correlator.table.doubtUntil(this.#backlog.wholeSince);
    this.#attempt(() => {
      for (const { span, batch } of entries) this.#correlator.feed(span, batch);
    });
  }

  #attempt(work: () => void): void {
    if (this.#slowRule) return;
    try {
      work();
    } catch (error) {
      if (!(error instanceof SlowRuleError)) throw error;
      this.#slowRule = `${this.#path} ${error.message} (No rule runs until the file is changed.)`;
    }
  }
}
