import { SerialError } from "./serial_like.ts";

/** Asks without prompting: a prompt would wait on stdin, which belongs to the MCP client. */
export function isGranted(permission: Deno.PermissionDescriptor): boolean {
  return Deno.permissions.querySync(permission).state === "granted";
}

export function permissionError(purpose: string, flag: string): SerialError {
  return new SerialError(
    "denied",
    `${purpose} needs a permission that Deno was not given. Start the server with ${flag}.`,
  );
}

export function hasFfi(): boolean {
  return isGranted({ name: "ffi" });
}

export function requireFfi(): void {
  if (!hasFfi()) throw permissionError("Using a local port", "--allow-ffi");
}
