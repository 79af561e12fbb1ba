import { SerialError } from "./serial_like.ts";

const MOST_NAMED = 3;

export interface Process {
  pid: number;
  name: string;
}

export function missingError(path: string): SerialError {
  return new SerialError(
    "missing",
    `${path} does not exist. Check the cable, and list the serial ports to see their names.`,
  );
}

export function notAPortError(path: string): SerialError {
  return new SerialError(
    "not_a_port",
    `${path} is not a serial port. List the serial ports to see their names.`,
  );
}

export function busyError(path: string, holder: string): SerialError {
  return new SerialError("busy", `${path} is busy: it is held by ${holder}. Close it there first.`);
}

export function nameHolders(holders: Process[]): string {
  const names = [...new Set(holders.map(({ name, pid }) => `${name} (PID ${pid})`))];
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : "";
  return names.slice(0, MOST_NAMED).join(", ") + more;
}

export function unresponsiveError(path: string, cause: string): SerialError {
  return new SerialError("missing", `${path} cannot be opened (${cause}). Plug it in again.`);
}
