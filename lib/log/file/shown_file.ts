import type { Events } from "../../analysis/timeline.ts";
import type { LineBlock } from "../line_block.ts";
import { PortLog } from "../port_log.ts";
import type { FileLog } from "./file_log.ts";

/** What the viewer shows before it asks for more. */
const FIRST_LINES = 1000;

/** A file in the shape of a port's log, for the viewer. No bytes ever come in. */
export class ShownFile extends PortLog {
  private constructor(private readonly file: FileLog) {
    super({ clock: Date.now, bufferLines: FIRST_LINES, bufferBytes: 0 });
    this.last = file.last;
    this.runStart = file.oldest - 1;
  }

  static async of(file: FileLog): Promise<ShownFile> {
    const shown = new ShownFile(file);
    for await (const block of file.blocks(file.last - FIRST_LINES + 1)) {
      for (const batch of block.batches()) shown.buffer.push(batch);
    }
    return shown;
  }

  override get oldest(): number {
    return this.file.oldest;
  }

  override get hasTimes(): boolean {
    return this.file.hasTimes;
  }

  override get knownEvents(): Events {
    return this.file.knownEvents;
  }

  override parts(): ReturnType<FileLog["parts"]> {
    return this.file.parts();
  }

  override blocks(from: number, to?: number): AsyncGenerator<LineBlock> {
    return this.file.blocks(from, to);
  }
}
