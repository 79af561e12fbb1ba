import type { Line } from "../line.ts";
import type { Banner } from "./banners.ts";
import type { Boot } from "./boot.ts";
import { PendingReset } from "./pending_reset.ts";

export type BootEvent =
  | { type: "boot"; boot: Boot }
  | { type: "stage"; boot: Boot; line: number };

/** A banner that comes later than this after a reset by the host belongs to another boot. */
const FIRST_BANNER_MS = 10_000;
/** The longest pause between two stages of one boot. A loader may swap images in it. */
const NEXT_STAGE_MS = 120_000;
/** How much of the text before a banner can give the reason of the boot. */
const REASON_LENGTH = 160;
/** How long a command explains a banner that it prints, and a reboot that it asks for. */
const REPRINT_MS = 3000;
const SHUTDOWN_MS = 120_000;

const NO_BANNER_YET = -1;
const OVER = Infinity;
const BY_HOST = "reset by the host";
const ASKS_FOR_REBOOT = /\b(?:reboot|reset|restart|AT\+RST)\b|\\x04/i;
const LEAVES_PROGRAM = /\\x0[23]|^hex (?:0d )?0[23]\b/;
const ANNOUNCES_SLEEP =
  /\b(?:enter|going|go to|start)[^\n]{0,20}(?:deep.?sleep|system off)|going to sleep/i;

/** Numbers the boots of one port, and tells a later stage from a new boot. */
export class BootTracker {
  readonly boots: Boot[] = [];
  /** The number of the latest boot. */
  count = 0;
  #stage = OVER;
  #stageTime = 0;
  /** The banners of the current boot. */
  readonly #seen = new Set<Banner>();
  #reset: PendingReset | undefined;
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

  /** `before` holds the last lines of the boot that it ends. */
  noteReset(time: number, before: readonly string[]): void {
    this.#reset = new PendingReset(time, before);
  }

  noteFailedReset(): void {
    this.#reset = undefined;
  }

  noteGap(time: number): void {
    this.#reset?.noteGap(time);
    this.#promptExpected = false;
  }

  noteSent(text: string, time: number): void {
    if (ASKS_FOR_REBOOT.test(text)) this.#reset = undefined;
    this.#reset?.noteSent();
    this.#sent = { text, time, reprinted: new Set() };
    this.#promptExpected = LEAVES_PROGRAM.test(text);
  }

  /** After a fatal crash every banner begins a boot. After any other, Python shows its prompt. */
  noteCrash(fatal: boolean): void {
    // A board that crashes with no boot since a reset was running on, so the reset did nothing.
    if (fatal) [this.#stage, this.#crashed, this.#reset] = [OVER, true, undefined];
    else this.#promptExpected = true;
  }

  /** Reads a line that is no banner. Only a reset can make it a boot. */
  readText(line: Line): BootEvent | undefined {
    if (line.text === "" || !this.#reset?.isBootedBy(line)) return undefined;
    this.#stage = NO_BANNER_YET;
    return { type: "boot", boot: this.#begin(line, "") };
  }

  /** `before` is the text that came just before the line. */
  read(banner: Banner, match: RegExpExecArray, line: Line, before: string): BootEvent | undefined {
    const byHost = this.awaitsReset(line.time);
    if (!byHost && this.#isReprint(banner, line.time)) return undefined;
    const current = byHost ? undefined : this.current;
    const goesOn = current && this.#isNextStage(banner, line.time);
    const isGreeting = banner.greetsPrompt &&
      (this.#promptExpected || banner.notAfter?.test(before));
    if (banner.greetsPrompt) this.#promptExpected = false;
    if (!goesOn && isGreeting && !byHost) return undefined;
    const boot = goesOn ? current : this.#begin(line, before.slice(-REASON_LENGTH));
    const { cause, ...flags } = banner.facts?.(match) ?? {};
    Object.assign(boot, flags);
    if (cause) boot.cause = boot.cause === BY_HOST ? `${BY_HOST}, seen as ${cause}` : cause;
    this.#stage = banner.stage;
    this.#stageTime = line.time;
    this.#seen.add(banner);
    return goesOn ? { type: "stage", boot, line: line.number } : { type: "boot", boot };
  }

  #isNextStage(banner: Banner, time: number): boolean {
    const pause = time - this.#stageTime;
    if (this.#stage === NO_BANNER_YET) return pause <= FIRST_BANNER_MS;
    if (this.#stage === OVER || banner.first) return false;
    if (pause > NEXT_STAGE_MS && !banner.unhurried) return false;
    return banner.within ? !this.#seen.has(banner) : banner.stage > this.#stage;
  }

  #isReprint(banner: Banner, time: number): boolean {
    const sent = this.#sent;
    if (!sent || time - sent.time > REPRINT_MS || sent.reprinted.has(banner)) return false;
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
    this.#promptExpected = this.#crashed = false;
    this.#sent = this.#reset = undefined;
    this.#stageTime = line.time;
    this.#seen.clear();
    this.boots.push(boot);
    return boot;
  }
}
