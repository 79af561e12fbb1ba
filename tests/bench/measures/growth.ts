import { SHELL_NEEDS } from "../../support/real_boards.ts";
import type { Measure } from "../contenders.ts";
import { formatNumber, formatSamples, median } from "../figures.ts";
import type { Workload } from "../growth/job.ts";
import { logTools } from "../growth/log_tools.ts";
import { portTools } from "../growth/port_tools.ts";
import { onFile, onHistory, onManyPorts, repeats, screen } from "../growth/questions.ts";
import { subcommands, tail } from "../growth/subcommands.ts";
import { microPython, transfers, writeTools } from "../growth/write_tools.ts";
import { type Report, verdict } from "../report.ts";

const SCALE = 10;
/** Room for noise: half as much again, and a few milliseconds. */
const SLACK = { factor: 1.5, ms: 3 };
const HEADING = ["Job", "Usual size", "Time", "At ten times", "Ratio", "Job grows", "Result"];

const WORKLOADS = [
  logTools,
  onFile,
  onHistory,
  onManyPorts,
  screen,
  writeTools,
  repeats,
  transfers,
  microPython,
  portTools,
  subcommands,
  tail,
];

export const growth: Measure = {
  needs: [...SHELL_NEEDS, "micropython", "rb", "gcc"],
  run: (report) => atBothSizes(WORKLOADS, report),
};

export const viewerGrowth: Measure = {
  needs: ["chromium", "socat"],
  async run(report) {
    const { viewFile, viewHistory, viewPorts, viewTyping } = await import("../growth/viewer.ts");
    await atBothSizes([viewFile, viewHistory, viewPorts, viewTyping], report);
  },
};

async function atBothSizes(workloads: Workload[], report: Report) {
  for (const workload of workloads) {
    const usual = await Array.fromAsync(workload(1));
    const large = await Array.fromAsync(workload(SCALE));
    usual.forEach(({ name, size, grows, samples }, index) => {
      const [before, after] = [samples, large[index].samples].map(median);
      report.add("At a usual size, and at ten times that", HEADING, [
        name,
        size,
        formatSamples(samples, "ms"),
        formatSamples(large[index].samples, "ms"),
        formatNumber(after / before),
        grows ? "yes" : "no",
        verdict(after <= before * (grows ? SCALE : 1) * SLACK.factor + SLACK.ms),
      ]);
    });
  }
}
