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
 * it ends. `$m WORD` lines report to the server; the command's own echo never looks like one.
 */
function script(marker: string, path: string, steps: readonly string[]): string {
  const line = [
    `(m=${marker}`,
    `f=${quotePath(path)}`,
    "t=",
    "s=$(stty -g)",
    `trap 'rm -f "$t";stty $s;echo $m end' 0`,
    "trap exit 1 2 15",
    "stty -echo",
    "echo $m start",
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
 * Takes `#:BASE64` lines into a temporary file until any other line comes, reports its hash, and
 * renames it on `#keep`. Every line is a comment, so one that reaches the prompt does nothing.
 * The data is packed if the board has `zcat`.
 * `cat` stops at a full disk, where busybox's `base64` would take the whole file first.
 */
export function storeScript(marker: string, path: string, name: string): string {
  return script(marker, path, [
    `[ -d "$f" ]&&f=$f/${quotePath(name)}`,
    `[ -L "$f" ]&&f=$(readlink -f "$f")`,
    `[ ! -e "$f" ]||[ -f "$f" ]||no file`,
    `[ ! -e "$f" ]||[ -w "$f" ]||no write`,
    `true >"$f.$m"||no write`,
    "t=$f.$m",
    `[ -f "$f" ]&&chmod $(stat -c %a "$f") "$t"`,
    "z=cat",
    "type zcat>/dev/null&&z=zcat",
    "echo $m ready $z",
    `while read -r l&&[ "\${l%%:*}" = '#' ];do echo "\${l#??}"||exit;echo $m ok >&2;done|base64 -d|$z 2>&-|(cat >"$t"||no write)`,
    `echo $m hash $(sha256sum <"$t")`,
    "read -r l",
    `[ "$l" = '#keep' ]||exit`,
    `mv -f "$t" "$f"||no write`,
    "echo $m kept",
  ]);
}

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
