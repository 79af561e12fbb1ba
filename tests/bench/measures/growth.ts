import { SHELL_NEEDS } from "../../support/real_boards.ts";
import type { Measure } from "../contenders.ts";
import { formatNumber, formatSamples, median } from "../figures.ts";
import { logTools } from "../growth/log_tools.ts";
import { portTools } from "../growth/port_tools.ts";
import { onFile, onHistory, onManyPorts, repeats, screen } from "../growth/questions.ts";
import { subcommands, tail } from "../growth/subcommands.ts";
import { microPython, transfers, writeTools } from "../growth/write_tools.ts";
import { verdict } from "../report.ts";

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
  async run(report) {
    for (const workload of WORKLOADS) {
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
  },
};
