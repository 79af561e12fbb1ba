import { Buffer } from "node:buffer";
import { delay } from "../../common/time.ts";
import { concatBytes } from "../bytes.ts";
import type { FileSource, Transfer, TransferResult } from "./transfer.ts";

/** Gives the 76 columns that `base64` itself writes. */
export const BASE64_LINE_BYTES = 57;

function base64Lines(bytes: Uint8Array): Uint8Array {
  return Buffer.from(Buffer.from(bytes).toString("base64").replace(/.{1,76}/g, "$&\n"));
}

/** Writes the file as it is or as base64 lines, `chunkBytes` of it at a time. Nothing answers. */
export async function sendPlainly(
  { session, chunkBytes, gapMs, onProgress }: Transfer,
  source: FileSource,
  base64: boolean,
): Promise<TransferResult> {
  let carried: Uint8Array = new Uint8Array();
  for (let done = 0; done < source.size;) {
    if (done > 0 && gapMs > 0) await delay(gapMs, session.signal);
    let bytes = await source.read(chunkBytes);
    done += bytes.length;
    if (base64) {
      // Padding may stand only at the very end, so odd bytes wait for the next chunk.
      const all = concatBytes(carried, bytes);
      const whole = done < source.size ? all.length - all.length % 3 : all.length;
      carried = all.subarray(whole);
      bytes = base64Lines(all.subarray(0, whole));
    }
    await session.write(bytes);
    session.noteAside(await session.takeArrived());
    onProgress(done, source.size);
  }
  await session.settle("keep as aside");
  const note = "The bytes were written, not verified. Compare size and SHA-256 on the board.";
  return { verified: "no", retries: 0, notes: [note] };
}
