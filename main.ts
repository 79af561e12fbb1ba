/**
 * uartlens: an MCP server that lets an AI agent debug firmware over serial ports.
 * Run it with `--help` for its subcommands and settings.
 * @module
 */
import { run } from "./lib/cli/run.ts";

Deno.exit(await run(Deno.args));
