#!/usr/bin/env node
// Starts the bundle on the Deno that npm installed with it, so that a user needs only Node.
const { spawn } = require("node:child_process");
const { join } = require("node:path");
const process = require("node:process");

const FLAGS = ["run", "-A", "--no-config", "--no-lock", "--node-modules-dir=manual"];

function fail(error) {
  console.error(
    `uartlens: Deno did not start: ${error.message.split("\n")[0]}\n` +
      "It has builds for 64-bit Windows, macOS and glibc Linux. On one of those, install " +
      "uartlens again, with npm's optional dependencies.",
  );
  process.exit(1);
}

function start() {
  // Not the package's own command, which passes no signal on.
  const deno = require("deno/install_api.cjs").runInstall();
  const args = [...FLAGS, join(__dirname, "main.js"), ...process.argv.slice(2)];
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
  if (process.execve && process.platform !== "win32") process.execve(deno, [deno, ...args], env);

  const child = spawn(deno, args, { stdio: "inherit", env });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    // Windows sends Ctrl-C to the child itself, and `kill` would end it before it saves the log.
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  child.on("error", fail);
  child.on("exit", (code) => process.exit(code ?? 1));
}

try {
  start();
} catch (error) {
  fail(error);
}
