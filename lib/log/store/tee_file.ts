import { dirname, extname } from "node:path";
import type { LineBatch } from "../../analysis/line.ts";
import { formatDay, formatTimeOfDay } from "../../common/time.ts";
import { requireFileAccess } from "../../config/file_access.ts";
import { BatchWriter } from "./batch_writer.ts";
import { LineEncoder } from "./line_encoder.ts";

/** Text that is safe as one file name on every OS. */
export function fileNameFor(name: string): string {
  return name.replace(/^\/dev\//, "").replace(/[^\p{L}\p{N}._-]+/gu, "_").replace(/^[._]+/, "")
    .slice(-100) || "port";
}

/** The user's own copy of a port's log, which is never trimmed. */
export class TeeFile {
  readonly writer: BatchWriter = new BatchWriter((batches) => this.#save(batches));

  /** `portName` is asked at each write, since a port may get its alias late. */
  constructor(readonly template: string, private readonly portName: () => string) {}

  get path(): string {
    const extension = extname(this.template);
    const stem = this.template.slice(0, this.template.length - extension.length);
    return `${stem}.${fileNameFor(this.portName())}${extension}`;
  }

  async #save(batches: LineBatch[]): Promise<void> {
    const output = new LineEncoder();
    for (const { text, time } of batches) {
      output.add(text, `[${formatDay(time)} ${formatTimeOfDay(time)}] `);
    }
    requireFileAccess("The tee file", dirname(this.template), "write");
    await Deno.mkdir(dirname(this.template), { recursive: true });
    await Deno.writeFile(this.path, output.take(), { append: true, mode: 0o600 });
  }
}
