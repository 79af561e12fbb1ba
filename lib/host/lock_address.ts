import { isGranted, permissionError } from "../serial/permissions.ts";

export const HOSTNAME = "127.0.0.1";

/** Both binding the lock and calling its holder need this. */
export function requireLockPermission(port: number): void {
  if (isGranted({ name: "net", host: `${HOSTNAME}:${port}` })) return;
  throw permissionError("The ownership lock", `--allow-net=${HOSTNAME}`);
}
