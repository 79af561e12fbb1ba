import { messageOf } from "./common/errors.ts";
import { lazily } from "./common/lazily.ts";
import type { Clock } from "./common/time.ts";
import type { Settings } from "./config/settings.ts";
import { TIME_LIMITS, type TimeLimits } from "./config/time_limits.ts";
import { Connection } from "./host/connection.ts";
import type { SerialDriver } from "./serial/serial_driver.ts";
import { createSystemDriver } from "./serial/system_driver.ts";
import { LocalClient } from "./session/local/local_client.ts";

/** The parts of a running process, wired together. Nothing is opened yet. */
export interface App {
  settings: Settings;
  driver: SerialDriver;
  connection: Connection;
  close(): Promise<void>;
}

/** What a test may put in place of the machine. */
export interface Overrides {
  clock?: Clock;
  limits?: Partial<TimeLimits>;
  wrapDriver?: (driver: SerialDriver) => SerialDriver;
}

export async function createApp(
  given: Settings,
  { clock = Date.now, limits, wrapDriver = (driver) => driver }: Overrides = {},
): Promise<App> {
  const demo = lazily(() => import("./demo/simulations.ts"));
  const simulations = lazily(async () => new (await demo()).Simulations());
  const settings = given.demo ? { ...given, demoPorts: (await demo()).DEMO_PORTS } : given;
  if (settings.topology) {
    // Bad rules stop the start, like any bad setting.
    const { MeshWatch } = await import("./mesh/mesh_watch.ts");
    await MeshWatch.create(settings.topology, clock).catch((error) => {
      throw new Error(`Bad value for SERIAL_TOPOLOGY: ${messageOf(error)}`);
    });
  }
  const driver = wrapDriver(
    createSystemDriver(async (name) => (await simulations()).firmware(name)),
  );
  const client = new LocalClient(
    settings,
    async (path) => (await simulations()).symbols(path.slice("sim://".length)),
  );
  const connection = new Connection(
    settings,
    { driver, clock, limits: { ...TIME_LIMITS, ...limits } },
    client,
    async (host, name) => new (await import("./web/routes.ts")).ViewerRoutes(host, name),
  );
  return {
    settings,
    driver,
    connection,
    async close(): Promise<void> {
      await connection.close();
      await driver.close();
    },
  };
}
