import { programsFor } from "../../support/faults/faulting_firmware.ts";
import { CORTEX_M_NEEDS, SHELL_NEEDS, U_BOOT_NEEDS } from "../../support/real_boards.ts";
import { type Contender, eachDriven, type Measure } from "../contenders.ts";
import { formatSamples, median, repeat, sum } from "../figures.ts";
import { besidePeers, type Report, verdict } from "../report.ts";
import * as talking from "../tasks/console_tasks.ts";
import * as listening from "../tasks/listening_tasks.ts";
import type { Outcome, Task } from "../tasks/task.ts";

const ROUNDS = 3;
const RATES = [115_200, 921_600];
const OVER_LIMIT = 1.15;
/** Two times that differ by less than this are a tie. */
const TIE = 1.02;
const TASKS = [
  listening.findError,
  talking.readUBootEnvironment,
  talking.runShellCommands,
  talking.runShellLine,
  talking.explainCrash,
  listening.findCallChain,
  talking.countFailedBoots,
  listening.findLeak,
  listening.readLastNight,
  talking.loadText,
  talking.loadRandom,
  listening.followReplug,
];

/** A task's rounds for each server, or undefined where it has no driver. */
type Rounds = (Outcome[] | undefined)[];

const isSolved = (outcomes: Outcome[]) => outcomes.every(({ solved }) => solved);
const samplesOf = (outcomes: Outcome[], field: keyof Outcome) => outcomes.map((it) => +it[field]);

async function timeTask(report: Report, contenders: Contender[], task: Task, baud: number) {
  const all = await eachDriven(
    contenders,
    (server) => repeat(ROUNDS, () => task.run(server, baud)),
  );
  const limit = task.limit && await repeat(ROUNDS, async () => await task.limit!(baud));
  const [ours, ...peers] = all.map((it) => it && isSolved(it) ? median(samplesOf(it, "ms")) : NaN);
  const rivals = peers.filter((ms) => ms > 0);
  const share = task === talking.loadText ? 0.5 : TIE;
  report.add(
    `Agent tasks at ${baud} baud`,
    ["Task", "Wire and board", ...report.servers, "Within 15% of the wire", "Beside the peer"],
    [
      task.name,
      limit ? formatSamples(limit, "ms") : "",
      ...all.map((it) =>
        !it ? "no driver" : isSolved(it) ? formatSamples(samplesOf(it, "ms"), "ms") : "unsolved"
      ),
      limit ? verdict(ours <= OVER_LIMIT * median(limit)) : "",
      rivals.length === 0
        ? ""
        : `${share < 1 ? "half the time" : "no slower"}: ${
          verdict(ours <= share * Math.min(...rivals))
        }`,
    ],
  );
  return all;
}

function reportCosts(report: Report, byTask: Map<Task, Rounds>) {
  const heading = ["Task", ...report.servers.flatMap((name) => [`${name}: calls`, "Bytes read"])];
  for (const [{ name }, all] of byTask) {
    const cells = all.flatMap((it) =>
      (["calls", "bytes"] as const).map((field) =>
        it ? formatSamples([median(samplesOf(it, field))], "") : "no driver"
      )
    );
    report.add(`What the tasks cost the agent at ${RATES.at(-1)} baud`, heading, [name, ...cells]);
  }
  const totals = (field: keyof Outcome) =>
    report.servers.map((_, server) => {
      const rounds = [...byTask.values()].map((all) => all[server]);
      return rounds[0]?.map((_, round) => sum(rounds.map((outcomes) => +outcomes![round][field])));
    });
  const all = { text: "all", isMet: (ours: number) => ours === TASKS.length };
  const aThird = besidePeers("a third as many", (ours, peer) => ours <= peer / 3);
  report.compare(`${TASKS.length} tasks: solved`, "", totals("solved"), all);
  report.compare(`${TASKS.length} tasks: calls`, "", totals("calls"), aThird);
  report.compare(`${TASKS.length} tasks: bytes read`, "", totals("bytes"));
}

export const tasks: Measure = {
  needs: [
    ...new Set([...U_BOOT_NEEDS, ...CORTEX_M_NEEDS, ...SHELL_NEEDS, ...programsFor("Cortex-M3")]),
  ],
  async run(report, contenders) {
    const latest = new Map<Task, Rounds>();
    for (const baud of RATES) {
      // A task that does not use the wire is the same at any rate.
      for (const task of TASKS.filter(({ limit }) => limit || baud === RATES.at(-1))) {
        latest.set(task, await timeTask(report, contenders, task, baud));
      }
    }
    reportCosts(report, latest);
  },
};
