import { plainLines } from "../crashes/timestamps.ts";
import { ANSWER_MS } from "../last_command.ts";
import type { Line } from "../line.ts";
import { BannerLearner } from "./banner_learner.ts";
import { type Banner, ownBanner, READS_KERNEL_LOG } from "./banners.ts";
import type { Boot } from "./boot.ts";
import { PendingReset } from "./pending_reset.ts";
import type { UptimeStep } from "./uptime_watch.ts";

export type BootEvent =
  | { type: "boot"; boot: Boot }
  | { type: "stage"; boot: Boot; line: number };

/** How far a boot has come that may have more stages. Plain data, for the next run. */
export interface BootProgress {
  boot: Boot;
  stage: number;
  /** When it reached that stage. */
  time: number;
  /** The keys of its banners. */
  seen: readonly string[];
  /** The board has printed nothing since it was flashed. */
  isSilent?: boolean;
}

/** A banner that comes later than this after a reset by the host belongs to another boot. */
const FIRST_BANNER_MS = 10_000;
/** The longest pause between two stages of one boot. A loader may swap images in it. */
const NEXT_STAGE_MS = 120_000;
/** How much of the text before a banner can give the reason of the boot. */
const REASON_LENGTH = 160;
/** How long a command explains a reboot that it asks for. */
const SHUTDOWN_MS = 120_000;

/** Two of the firmware's own banners this close are a loader's and its program's. */
const OWN_STAGES_MS = 5000;

/** How many lines a fallen uptime waits for the next one. */
const FALL_LINES = 40;

const LEARNED = ownBanner(0);
const NO_BANNER_YET = -1;
const BY_HOST = "reset by the host";
const FLASHED = "flashed";
const ONLY_ASKS_FOR_REBOOT = /^(?:(?:sys|system|kernel) )?(?:reboot|reset|restart)(?:\\[rn])*$/i;
const REPLAYS_LOG = new RegExp(`${READS_KERNEL_LOG.source}|\\b(?:logs?|history|dump)\\b`);
const ASKS_FOR_REBOOT = /\b(?:reboot|reset|restart|AT\+RST)\b|\\x04/i;
const MAY_RESTART = new RegExp(
  `${ASKS_FOR_REBOOT.source}|\\b(?:crash|fault|panic|hang|wdt|watchdog|sleep)`,
  "i",
);
/** A command behind a prompt, in the line just before. Its keys may have been sent one by one. */
const ECHOED = /(?:^|\n)(?<prompt>(?:[\w@:~/.=-]*|[~/]\S* |\[.*\])[#$>]) (?<command>\S.*)\n+$/;
/** Zephyr's prompt only looks like one. */
const UNIX_PROMPT = /(?<!(?:uart|rtt):~)[#$]$/;
const LEAVES_PROGRAM = /\\x0[23]|^hex (?:0d )?0[23]\b/;
const ANNOUNCES_SLEEP =
  /\b(?:enter|going|go to|start)[^\n]{0,20}(?:deep.?sleep|system off)|going to sleep/i;

function echoIn(before: string): { prompt?: string; command?: string } {
  return ECHOED.exec(before.slice(-REASON_LENGTH))?.groups ?? {};
}

function keyOf({ stage, hints }: Banner): string {
  return `${stage} ${hints}`;
}

function isNextStage({ stage, time, seen }: BootProgress, banner: Banner, now: number): boolean {
  const pause = now - time;
  const wasSeen = seen.includes(keyOf(banner));
  if (banner.own && wasSeen) return false;
  if (stage >= LEARNED.stage && pause > OWN_STAGES_MS) return false;
  if (stage === NO_BANNER_YET) return pause <= FIRST_BANNER_MS;
  if (banner.first || (pause > NEXT_STAGE_MS && !banner.unhurried)) return false;
  return banner.within ? !wasSeen : banner.stage > stage;
}

/** Numbers the boots of one port, and tells a later stage from a new boot. */
export class BootTracker {
  readonly boots: Boot[] = [];
  /** The number of the latest boot. */
  count = 0;
  readonly learner: BannerLearner = new BannerLearner();
  /** Whether a banner from the table or the project file has been seen. */
  hasKnownBanner = false;
  /** That of the latest boot, until a crash ends it. */
  progress: BootProgress | undefined;
  /** The banner of the first boot, if nothing before it showed that the board had started again. */
  #opening: Banner | undefined;
  #reset: PendingReset | undefined;
  /** An uptime that has fallen. One line alone may have a stray or a stale number. */
  #fall: { line: Line; before: string } | undefined;
  /** Bytes are missing since the latest boot, and a banner may be among them. */
  #hadGap = false;
  #promptExpected = false;
  #crashed = false;
  #sent: { text: string; time: number; reprinted: Set<Banner> } | undefined;

  get current(): Boot | undefined {
    return this.boots.at(-1);
  }

  /** Whether a reset by the host may still show as a boot, banner or not. */
  awaitsReset(time: number): boolean {
    return this.#reset?.isOpen(time) ?? false;
  }

  /** Whether it needs every line, and not only those with a hint. */
  isReading(time: number): boolean {
    return this.#fall !== undefined || this.learner.isLearning || this.awaitsReset(time);
  }

  /** `before` holds the last lines of the boot that it ends. */
  noteReset(time: number, before: readonly string[]): void {
    this.#reset = new PendingReset(time, before);
    this.learner.stop();
  }

  /** A flash is a boot by itself, since the banner may be over before the port is back. */
  noteFlash(line: Line, before: readonly string[]): BootEvent {
    const boot = Object.assign(this.#begin(line, ""), { cause: FLASHED, requested: true });
    this.progress!.isSilent = true;
    this.learner.begin("flash", before);
    return { type: "boot", boot };
  }

  /**
   * Goes on with the boot in which an earlier run ended. The first boot here may prove to be a
   * later stage of it. That one is then dropped, and the caller must renumber the others.
   */
  resume(earlier: BootProgress): void {
    const [first] = this.boots;
    if (!first) {
      if (!this.#crashed) this.progress = earlier;
    } else if (
      this.#opening && first.line > earlier.boot.line &&
      isNextStage(earlier, this.#opening, first.time)
    ) {
      this.boots.shift();
      if (this.progress?.boot === first) this.progress.boot = earlier.boot;
    }
    this.#opening = undefined;
  }

  /** The banners and crashes after this line were saved text. */
  takeBackAfter(line: number): void {
    for (; (this.current?.line ?? 0) > line; this.count--) this.boots.pop();
    [this.progress, this.#crashed] = [undefined, false];
    if (this.boots.length === 0) this.#opening = undefined;
  }

  noteFailedReset(): void {
    this.#reset = undefined;
  }

  noteGap(time: number): void {
    this.#reset?.noteGap(time);
    this.#hadGap = true;
    this.#promptExpected = false;
  }

  noteSent(text: string, time: number, before: () => string[]): void {
    this.learner.stop();
    if (this.progress) this.progress.isSilent = false;
    if (!this.hasKnownBanner && ONLY_ASKS_FOR_REBOOT.test(text)) {
      this.learner.begin("command", before());
    }
    if (ASKS_FOR_REBOOT.test(text)) this.#reset = undefined;
    this.#reset?.noteSent();
    this.#sent = { text, time, reprinted: new Set() };
    this.#promptExpected = LEAVES_PROGRAM.test(text);
  }

  /** After a fatal crash every banner begins a boot. After any other, Python shows its prompt. */
  noteCrash(fatal: boolean): void {
    // A board that crashes with no boot since a reset was running on, so the reset did nothing.
    if (fatal) [this.progress, this.#crashed, this.#reset] = [undefined, true, undefined];
    else this.#promptExpected = true;
  }

  /** No second uptime has come. One fall is a boot, unless the board's banner would have shown. */
  settle(): BootEvent | undefined {
    if (this.#fall && (!this.hasKnownBanner || this.#hadGap)) return this.#bootAtFall();
    return undefined;
  }

  /** Reads a line that is in no table and no project file. */
  readText(line: Line, uptime: UptimeStep, before: () => string): BootEvent | undefined {
    if (line.text === "") return undefined;
    const { learner } = this;
    const reset = this.#reset;
    const isLearned = this.awaitsReset(line.time)
      ? learner.resembles(line.text)
      : !this.#mayBeAnswer(line) && learner.isBanner(line.text, () => plainLines(before()));
    if (isLearned) return this.read(LEARNED, undefined, line, before());
    this.#noteText(line.time);
    let event: BootEvent | undefined;
    if (reset?.isBootedBy(line)) {
      event = { type: "boot", boot: this.#begin(line, "") };
      learner.begin("reset", reset.before);
    } else event = this.#followUptime(line, uptime, before);
    const isAfterCommand = this.#sent !== undefined;
    if (!learner.learn(line)) return event;
    if (isAfterCommand) return this.read(LEARNED, undefined, line, "");
    if (this.progress) this.progress.seen = [...this.progress.seen, keyOf(LEARNED)];
    return event;
  }

  /** `before` is the text that came just before the line. */
  read(
    banner: Banner,
    match: RegExpExecArray | undefined,
    line: Line,
    before: string,
  ): BootEvent | undefined {
    this.#noteText(line.time);
    this.#fall = undefined;
    const byHost = this.awaitsReset(line.time);
    if (!byHost && this.#isReprint(banner, line.time, before)) return undefined;
    const earlier = this.progress;
    const goesOn = !byHost && earlier && isNextStage(earlier, banner, line.time);
    const isGreeting = banner.greetsPrompt &&
      (this.#promptExpected || banner.notAfter?.test(before));
    if (banner.greetsPrompt) this.#promptExpected = false;
    if (!goesOn && isGreeting && !byHost) return undefined;
    if (this.count === 0 && !earlier && !byHost && !this.#crashed) this.#opening = banner;
    const boot = goesOn ? earlier.boot : this.#begin(line, before.slice(-REASON_LENGTH));
    this.learner.stop(banner !== LEARNED);
    this.hasKnownBanner ||= banner !== LEARNED;
    const { cause, ...flags } = (match && banner.facts?.(match)) ?? {};
    Object.assign(boot, flags);
    const isHosts = boot.cause === BY_HOST || boot.cause === FLASHED;
    if (cause) boot.cause = isHosts ? `${boot.cause}, seen as ${cause}` : cause;
    const seen = [...goesOn ? earlier.seen : [], keyOf(banner)];
    this.progress = { boot, stage: banner.stage, time: line.time, seen };
    return goesOn ? { type: "stage", boot, line: line.number } : { type: "boot", boot };
  }

  /** A flashed board may take long to start, or wait for someone to press its button. */
  #noteText(time: number): void {
    const { progress } = this;
    if (!progress?.isSilent) return;
    if (time - progress.time <= NEXT_STAGE_MS) progress.time = time;
    progress.isSilent = false;
  }

  #followUptime(line: Line, step: UptimeStep, before: () => string): BootEvent | undefined {
    if (step === "falls" && this.#isRestart(line.time, before())) {
      this.#fall = { line, before: before().slice(-REASON_LENGTH) };
    } else if (step === "leaps back") this.#fall = undefined;
    if (!this.#fall) return undefined;
    if (step === "goes on" || this.#crashed) return this.#bootAtFall();
    if (line.number - this.#fall.line.number < FALL_LINES) return undefined;
    const event = this.settle();
    this.#fall = undefined;
    return event;
  }

  #bootAtFall(): BootEvent {
    const boot = this.#begin(this.#fall!.line, this.#fall!.before);
    if (!boot.deepSleep) boot.cause ??= "its uptime started again";
    return { type: "boot", boot };
  }

  /** Whether an uptime that fell is news: not a log that a command replays, nor this boot's start. */
  #isRestart(time: number, before: string): boolean {
    if (REPLAYS_LOG.test(this.#commandAt(time))) return false;
    const { prompt = "", command = "" } = echoIn(before);
    if (/\b(?:dmesg|logread)\b/.test(command)) return false;
    // A Unix system prints much else between a command and its next start.
    if (UNIX_PROMPT.test(prompt) && !MAY_RESTART.test(command) && !this.#hadGap) return false;
    const { boot, stage } = this.progress ?? {};
    return !(boot?.cause === BY_HOST && stage === NO_BANNER_YET && time - boot.time < 500);
  }

  /** The command that a line at this time may answer, or "". */
  #commandAt(time: number): string {
    return this.#sent && time - this.#sent.time <= ANSWER_MS ? this.#sent.text : "";
  }

  /** A learned line such as `Ready`, or a menu's title, also comes back after commands. */
  #mayBeAnswer({ time }: Line): boolean {
    const command = this.#commandAt(time);
    return command !== "" && this.learner.isVague && !this.#crashed &&
      !MAY_RESTART.test(command);
  }

  #isReprint(banner: Banner, time: number, before: string): boolean {
    const echoed = echoIn(before).command;
    if (echoed && banner.reprintedBy?.test(echoed) && (!this.#sent || this.#commandAt(time))) {
      this.#sent = { text: echoed, time, reprinted: new Set() };
    }
    const sent = this.#sent;
    if (!sent || !this.#commandAt(time) || sent.reprinted.has(banner)) return false;
    if (!banner.reprintedBy?.test(sent.text) || ASKS_FOR_REBOOT.test(sent.text)) return false;
    sent.reprinted.add(banner);
    return true;
  }

  #begin(line: Line, before: string): Boot {
    const sent = this.#sent;
    const asked = sent !== undefined && line.time - sent.time < SHUTDOWN_MS &&
      ASKS_FOR_REBOOT.test(sent.text);
    const byHost = this.awaitsReset(line.time);
    const requested = byHost || (asked && !this.#crashed);
    const boot: Boot = {
      number: ++this.count,
      line: line.number,
      time: line.time,
      deepSleep: !requested && !this.#crashed && ANNOUNCES_SLEEP.test(before),
      downloadMode: false,
      requested,
    };
    if (byHost) boot.cause = BY_HOST;
    else if (this.#crashed) boot.cause = "restart after a crash";
    else if (requested) boot.cause = "after a reboot command";
    this.#promptExpected = this.#crashed = this.#hadGap = false;
    this.#sent = this.#reset = this.#fall = undefined;
    this.progress = { boot, stage: NO_BANNER_YET, time: line.time, seen: [] };
    this.boots.push(boot);
    return boot;
  }
}
