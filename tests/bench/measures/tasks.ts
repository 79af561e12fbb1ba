import { CORTEX_M_NEEDS, SHELL_NEEDS, U_BOOT_NEEDS } from "../../support/real_boards.ts";
import { AGENT_TASKS, type Outcome } from "../agent_tasks.ts";
import { eachDriven, type Measure } from "../contenders.ts";
import { formatSamples, repeat, sum } from "../figures.ts";
import { besidePeers } from "../report.ts";

const ROUNDS = 3;
const HEADING = ["Task", "Server", "Solved", "Calls", "Bytes read", "Time"];

function describe(outcomes: Outcome[]) {
  const solved = outcomes.filter(({ solved }) => solved).length;
  return [
    solved === ROUNDS ? "yes" : solved === 0 ? "no" : `${solved} of ${ROUNDS} times`,
    formatSamples(outcomes.map(({ calls }) => calls), ""),
    formatSamples(outcomes.map(({ bytes }) => bytes), ""),
    formatSamples(outcomes.map(({ ms }) => ms), "ms"),
  ];
}

export const tasks: Measure = {
  needs: [...new Set([...U_BOOT_NEEDS, ...CORTEX_M_NEEDS, ...SHELL_NEEDS])],
  async run(report, contenders) {
    const byServer = contenders.map(({ driver }): Outcome[][] | undefined => driver && []);
    for (const [name, task] of Object.entries(AGENT_TASKS)) {
      const all = await eachDriven(contenders, (server) => repeat(ROUNDS, () => task(server)));
      all.forEach((outcomes, index) => {
        if (!outcomes) return;
        byServer[index]?.push(outcomes);
        const row = [index === 0 ? name : "", contenders[index].name, ...describe(outcomes)];
        report.add("Six agent tasks", HEADING, row);
      });
    }
    const totals = (field: keyof Outcome) =>
      byServer.map((byTask) =>
        byTask?.[0].map((_, round) => sum(byTask.map((outcomes) => +outcomes[round][field])))
      );
    const count = Object.keys(AGENT_TASKS).length;
    report.compare("Six tasks: solved", "", totals("solved"), {
      text: "all",
      isMet: (ours) => ours === count,
    });
    const aThird = besidePeers("a third as many", (ours, peer) => ours <= peer / 3);
    report.compare("Six tasks: calls", "", totals("calls"), aThird);
    const aHundredth = besidePeers("1% as many", (ours, peer) => ours <= peer / 100);
    report.compare("Six tasks: bytes read", "", totals("bytes"), aHundredth);
    report.compare("Six tasks: time", "ms", totals("ms"));
  },
};
