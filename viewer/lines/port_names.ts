const MAX_LENGTH = 14;

/** Short names for ports that have no alias, which keep what tells their paths apart. */
export function shortNames(paths: string[]): string[] {
  const names = paths.map((path) =>
    // What udev adds to every name in /dev/serial/by-id. The serial number stands just before it.
    shorten(path.split(/[\\/]/).at(-1)!.replace(/^usb-|-if00(?:-port0)?$/g, ""))
  );
  const wordsOf = (path: string): string[] => path.split(/[\\/_-]/);
  const apart = paths.map((path, index) => {
    const twins = paths.filter((_, other) => names[other] === names[index]).map(wordsOf);
    const own = wordsOf(path).filter((word) => !twins.every((words) => words.includes(word)));
    return own.length > 0 ? shorten(own.join("_")) : names[index];
  });
  return apart.map((name, index) =>
    apart.indexOf(name) === apart.lastIndexOf(name) ? name : `${name} ${index + 1}`
  );
}

function shorten(name: string): string {
  return name.length > MAX_LENGTH ? `…${name.slice(1 - MAX_LENGTH)}` : name;
}
