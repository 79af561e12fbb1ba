/** What Linux's /proc says of a process. */
const MS_PER_TICK = 10;

/** `VmRSS` is the resident size now, `VmHWM` the most that it has been, `RssAnon` the unshared part. */
export function megabytesOf(pid: number, field: "VmRSS" | "VmHWM" | "RssAnon") {
  const status = Deno.readTextFileSync(`/proc/${pid}/status`);
  return Number(new RegExp(`${field}:\\s+(\\d+) kB`).exec(status)![1]) * 1024 / 1e6;
}

/** Runs `work`, and gives the share of one core, in percent, that the process used meanwhile. */
export async function cpuPercentDuring(pid: number, work: () => Promise<unknown>) {
  const usedMs = () => {
    const fields = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ").at(-1)!.split(" ");
    const [user, system] = fields.slice(11, 13).map(Number);
    return (user + system) * MS_PER_TICK;
  };
  const [before, started] = [usedMs(), performance.now()];
  await work();
  return 100 * (usedMs() - before) / (performance.now() - started);
}

export function holds(pid: number, node: string) {
  const folder = `/proc/${pid}/fd`;
  return [...Deno.readDirSync(folder)].some(({ name }) =>
    Deno.readLinkSync(`${folder}/${name}`) === node
  );
}
