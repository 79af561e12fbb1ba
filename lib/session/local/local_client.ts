import type { Crash } from "../../analysis/crashes/crash.ts";
import {
  decodeCrash,
  type DecodedCrash,
  type Symbols,
} from "../../analysis/crashes/decode_crash.ts";
import { messageOf } from "../../common/errors.ts";
import type { RpcContext } from "../../common/rpc.ts";
import type { Settings } from "../../config/settings.ts";
import type { Firmware } from "../../firmware/firmware.ts";
import { FirmwareFiles } from "../../firmware/firmware_files.ts";
import type { FlasherResult, Program } from "../../operations/flash.ts";
import type { Approval, Client, ElfSource } from "../client.ts";
import { existingFile } from "./file_roots.ts";
import { LocalFiles } from "./local_files.ts";

/** A `Client` in this process. The way in sets how it asks and prints. */
export class LocalClient extends LocalFiles implements Client {
  ask: Client["ask"] = (): Promise<Approval> => Promise.resolve("unsupported");
  canAsk: Client["canAsk"] = () => Promise.resolve(false);
  print: Client["print"] = () => Promise.reject(new Error("This session shows no lines."));
  readonly #firmwareFiles = new FirmwareFiles();
  readonly #confirmed = new Set<string>();

  constructor(
    settings: Settings,
    private readonly simulatedFirmware: (path: string) => Promise<Firmware | undefined>,
  ) {
    super(settings);
  }

  async decodeCrashes(
    { crashes, elf }: { crashes: Crash[]; elf: ElfSource },
  ): Promise<DecodedCrash[]> {
    const symbols = await this.#symbolsOf(elf);
    return crashes.map((crash) => decodeCrash(crash, symbols));
  }

  async readYaml(name: string): Promise<string> {
    const { MAX_YAML_BYTES } = await import("../../common/yaml_document.ts");
    const { path, size = 0 } = await this.checkFile({ path: name, exists: true });
    if (size > MAX_YAML_BYTES) throw new Error(`${name} is over the limit of 1 MiB.`);
    return await Deno.readTextFile(path);
  }

  async readRules(path: string): Promise<string> {
    return await (await import("../../mesh/mesh_watch.ts")).readRulesFile(path);
  }

  isConfirmed(text: string): Promise<boolean> {
    return Promise.resolve(this.#confirmed.has(text));
  }

  noteConfirmed(text: string): Promise<void> {
    return Promise.resolve(void this.#confirmed.add(text));
  }

  async runFlasher(command: Program, context: RpcContext<string>): Promise<FlasherResult> {
    return await (await import("./flasher.ts")).runFlasher(command, context);
  }

  async openBrowser(link: string): Promise<void> {
    await (await import("./browser.ts")).openBrowser(link, this.settings.browser);
  }

  async #symbolsOf({ from, path }: ElfSource): Promise<Symbols> {
    if (from === "simulation") {
      const firmware = await this.simulatedFirmware(path);
      return firmware && { firmware };
    }
    if (from === "setting") return await this.#firmwareFiles.load(path);
    try {
      return await this.#firmwareFiles.load(await existingFile(path, this.settings));
    } catch (error) {
      // A file that is merely missing still leaves the raw frames to show.
      const isMissing = error instanceof Error && error.cause instanceof Deno.errors.NotFound;
      if (!isMissing && from === "argument") throw error;
      return { problem: messageOf(error) };
    }
  }
}
