import { TR_SETS } from "./shell_lines.ts";

/** Busybox's line editor silently cuts a line at about 1,022 characters, and still runs it. */
const MAX_COMMAND_LENGTH = 1000;

export function newMarker(): string {
  return `ul${crypto.randomUUID().slice(0, 6)}`;
}

/** Quotes any path in printable ASCII, which every line editor passes on unchanged. */
function quotePath(path: string): string {
  if (/[\x00-\x1f\x7f]/.test(path)) throw new Error("A path on the board may hold no control key.");
  if (path.startsWith("~/")) return `"$HOME"${quotePath(path.slice(1))}`;
  const quoted = path.replace(/^-/, "./-").replaceAll("'", `'\\''`).replace(/[^ -~]+/g, (text) => {
    const octal = Array.from(new TextEncoder().encode(text), (byte) => `\\${byte.toString(8)}`);
    return `'"$(printf '${octal.join("")}')"'`;
  });
  return `'${quoted}'`;
}

/**
 * A subshell leaves no variable or trap behind, and its exit trap restores the terminal however
 * it ends, deaf to an interrupt key. `$m WORD` lines report to the server; the command's own echo
 * never looks like one.
 */
function script(marker: string, path: string, steps: readonly string[]): string {
  const line = [
    `(m=${marker}`,
    `f=${quotePath(path)}`,
    "set +uxC",
    "t=",
    "s=$(stty -g)",
    `trap 'trap "" 2;rm -f "$t";stty $s;echo $m end' 0`,
    "trap exit 1 2 15",
    "stty -echo",
    "echo $m start $BASH_VERSION$ZSH_NAME${KSH_VERSION+ksh}",
    "no(){ echo $m no $1;exit;}",
    "{ type base64&&type sha256sum;} >/dev/null||no tools",
    ...steps,
  ].join(";") + ")";
  if (line.length > MAX_COMMAND_LENGTH) {
    throw new Error(
      `remote_path is too long: the command would pass the shell's limit of ${MAX_COMMAND_LENGTH} ` +
        "characters. cd to its folder first.",
    );
  }
  return line;
}

/**
 * Makes a temporary file beside the target, and then runs the receiver that the next line holds.
 * `n WORD` reads a line, and fails unless it starts with `#WORD:`.
 */
export function storeScript(marker: string, path: string, name: string): string {
  return script(marker, path, [
    `[ -d "$f" ]&&f=$f/${quotePath(name)}`,
    `[ -L "$f" ]&&f=$(readlink -f "$f")`,
    `[ ! -e "$f" ]||{ [ -f "$f" ]||no file;[ -w "$f" ]||no write;}`,
    `true >"$f.$m"||no write`,
    "t=$f.$m",
    `[ -f "$f" ]&&chmod $(stat -c %a "$f") "$t"`,
    "z=cat",
    "type zcat>/dev/null&&z=zcat",
    "echo $m ready $z",
    `n(){ IFS= read -r l&&[ "\${l%%:*}" = "#$1" ]&&l=\${l#*:};}`,
    `n run&&eval "$l"`,
  ]);
}

/**
 * Takes `#:` lines into the temporary file until any other line comes, reports its hash, and
 * renames it on `#keep:`. `cat` stops at a full disk, where busybox's `base64` would go on.
 */
function receiver(print: string, decode: string): string {
  return [
    `while n;do ${print}||exit;echo $m ok>&2;done|${decode}$z 2>&-|(cat>"$t"||no write)`,
    `echo $m hash $(sha256sum<"$t")`,
    "n keep||exit",
    `mv -f "$t" "$f"||no write`,
    "echo $m kept",
  ].join(";");
}

export const BASE64_RECEIVER = receiver('echo "$l"', "base64 -d|");

const PRINT_DENSE = 'printf %b "${l%?}"';

/**
 * Ends at once unless its one 8-bit byte came whole. Then it reports the hash of a test line before
 * it takes the file. Whichever part fails, another swallows the lines that are still on their way.
 * GNU's `tr` holds its output back without `stdbuf`.
 */
export const DENSE_RECEIVER = [
  String.raw`[ ${"\xe1"} = $(printf \\341) ]&&` +
  "stty icanon -iexten erase ^- kill ^- quit ^- susp ^- intr ^C eof ^O eol ^U||exit",
  "b=",
  "type stdbuf>/dev/null&&b='stdbuf -oL'",
  "echo $m dense",
  `($b tr ${TR_SETS}||{ exec>&-;read l;})|(n&&echo $m test $(${PRINT_DENSE}|sha256sum)`,
  `(${receiver(PRINT_DENSE, "")})`,
  "echo $m over",
  "while n;do :;done)",
].join(";");

/**
 * Reports size and hash, then answers each `#:N SIZE` line with chunk N of that size, until any
 * other line comes. Each chunk is packed if the board has `gzip`.
 */
export function fetchScript(marker: string, path: string): string {
  return script(marker, path, [
    `[ -f "$f" ]&&[ -r "$f" ]||no read`,
    `echo $m size $(wc -c <"$f")`,
    `echo $m hash $(sha256sum <"$f")`,
    "z=cat",
    "echo|gzip>/dev/null 2>&1&&z=gzip",
    "echo $m ready $z",
    `while read -r l b&&[ "\${l%%:*}" = '#' ];do dd if="$f" bs="$b" skip="\${l#??}" count=1 2>/dev/null|$z|base64;echo $m ok;done`,
  ]);
}

/** Throws if the longer of the two scripts could not hold these names. */
export function checkRemotePath(path: string, name: string): void {
  storeScript(newMarker(), path, name);
}

/** What each `$m no WORD` means. */
export const REFUSALS: ReadonlyMap<string, string> = new Map([
  ["tools", "The board lacks base64 or sha256sum. Use xmodem or ymodem."],
  ["file", "remote_path is not a regular file."],
  ["write", "The board could not write remote_path: it is read-only, full, or in no folder."],
  ["read", "remote_path is missing, unreadable or not a regular file."],
]);
