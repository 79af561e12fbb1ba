export interface ProgramFunction {
  name: string;
  file: string;
  address: number;
  /** Each source line, with the number of code bytes that it compiled to. */
  lines: [line: number, bytes: number][];
}

/** The simulated ESP32's call stack when it crashes, innermost first. */
export const PUMP_PROGRAM: (ProgramFunction & { stoppedAt: number })[] = [
  {
    name: "flow_sensor_set_scale",
    file: "main/flow_sensor.c",
    address: 0x400d6a2c,
    lines: [[41, 3], [42, 8], [43, 5], [44, 4]],
    stoppedAt: 0x400d6a37,
  },
  {
    name: "pump_calibrate",
    file: "main/pump.c",
    address: 0x400d6b10,
    lines: [[84, 3], [85, 21], [87, 11], [88, 9], [89, 4]],
    stoppedAt: 0x400d6b39,
  },
  {
    name: "cmd_crash",
    file: "main/commands.c",
    address: 0x400d6d84,
    lines: [[56, 3], [57, 5], [58, 4]],
    stoppedAt: 0x400d6d89,
  },
  {
    name: "console_task",
    file: "main/commands.c",
    address: 0x400d6e20,
    lines: [[112, 3], [115, 14], [119, 10], [120, 9]],
    stoppedAt: 0x400d6e38,
  },
];
