/** The two forms in which a file's bytes go to a shell. Neither does anything at a prompt. */
import { Buffer } from "node:buffer";

export interface LineForm {
  /** A whole line, without its end. */
  encode(bytes: Uint8Array): string;
  end: string;
}

/** Each line is a comment, and any part of one is a single word. */
export const BASE64_FORM: LineForm = {
  encode: (bytes) => `#:${Buffer.from(bytes).toString("base64")}`,
  end: "\n",
};

/** Ctrl-E and Ctrl-U: at a prompt they rub out the line. */
export const RUB_OUT = "\x05\x15";
/** Ctrl-G leaves a question of bash's line editor, which would swallow the rub-out. */
export const LEAVE_QUESTION = "\x07";
/** Ctrl-O ends the receiver's input, because Ctrl-D would log out of a prompt. */
export const END_OF_INPUT = "\x0f";

/**
 * `printf` has escapes of two characters only for the bytes up to 13. That frees some of those to
 * stand in for Ctrl-O, XON, XOFF, Ctrl-U, ESC, readline's key to expand a line, and the two bytes
 * that a 7-bit reader takes for line ends.
 */
const STAND_INS = { sent: "\x01\x02\x06\x07\b\t\v\f", meant: "\x0f\x11\x13\x15\x1b\x85\x8a\x8d" };
const LETTERS: Record<string, string> = {
  "\b": "\\b",
  "\t": "\\t",
  "\n": "\\n",
  "\v": "\\v",
  "\f": "\\f",
  "\r": "\\r",
  "\\": "\\\\",
};
/** Bash runs a line at Ctrl-X Ctrl-E, and at Meta-# after a number. */
const RUN_KEYS = "\x18\xa3";
const SPECIAL = new RegExp(`[\\x00-\\x0d\\\\${STAND_INS.meant}${RUN_KEYS}](?=([0-7]?))`, "g");

function octal(text: string, digits = 1): string {
  return [...text].map((char) => `\\${char.charCodeAt(0).toString(8).padStart(digits, "0")}`)
    .join("");
}

/**
 * Text for `printf %b`, about 8% longer than its bytes. There is no line end on the wire, so a
 * prompt, a login or a boot loader that gets it never runs it, and each line rubs itself out.
 */
export const DENSE_FORM: LineForm = {
  encode: (bytes) =>
    "#:" + Buffer.from(bytes).toString("latin1").replace(
      SPECIAL,
      (char, digitAfter) =>
        STAND_INS.sent[STAND_INS.meant.indexOf(char)] ?? LETTERS[char] ??
          octal(char, digitAfter ? 4 : 1),
    ),
  end: RUB_OUT,
};

/** The arguments with which `tr` undoes the stand-ins, and ends a line at Ctrl-U. */
export const TR_SETS = `'${octal(`${STAND_INS.sent}\x15`)}' '${octal(`${STAND_INS.meant}\n`)}'`;
