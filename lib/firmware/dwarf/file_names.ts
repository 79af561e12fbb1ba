import type { ByteReader } from "../byte_reader.ts";
import { type Encoding, readValue, type Value } from "./forms.ts";
import { AT, type Unit } from "./unit.ts";

const LNCT_PATH = 1;
const LNCT_DIRECTORY_INDEX = 2;
const STEPS_PER_NAME = 8;
/** The firmware may have been built on another operating system than this one. */
const ABSOLUTE_PATH = /^([A-Za-z]:)?[\\/]/;

interface PathEntry {
  path?: Value;
  directory: number;
}

/** The directories and files that a line table's header lists. */
export class FileNames {
  readonly #unit: Unit;
  readonly #directories: PathEntry[];
  readonly #files: PathEntry[];

  constructor(unit: Unit, header: ByteReader, encoding: Encoding) {
    this.#unit = unit;
    const described = encoding.version === 5;
    this.#directories = described ? this.#described(header, encoding) : this.#plain(header, false);
    this.#files = described ? this.#described(header, encoding) : this.#plain(header, true);
  }

  /** The path as the compiler saw it, with the build directory in front of a relative one. */
  path(index: number | undefined): string | undefined {
    const unit = this.#unit;
    const text = (entry?: PathEntry): string | undefined =>
      unit.text(entry?.path, unit.sections.line);
    const file = index === undefined ? undefined : this.#files[index];
    const name = text(file);
    if (!file || !name) return undefined;
    const buildDirectory = text(this.#directories[0]) ?? unit.text(unit.root.get(AT.directory));
    const directory = file.directory > 0 ? text(this.#directories[file.directory]) : undefined;
    return [directory, buildDirectory].reduce<string>(
      (path, parent) => !parent || ABSOLUTE_PATH.test(path) ? path : `${parent}/${path}`,
      name,
    );
  }

  /** Up to DWARF 4, lists count from 1 and end at an empty name. */
  #plain(header: ByteReader, ofFiles: boolean): PathEntry[] {
    const entries: PathEntry[] = [{ directory: 0 }];
    for (;;) {
      this.#unit.sections.spend(STEPS_PER_NAME);
      const position = header.skipString();
      if (header.position === position + 1) return entries;
      const [directory = 0] = ofFiles ? [header.varint(), header.varint(), header.varint()] : [];
      entries.push({ path: { meaning: "inline string", number: position }, directory });
    }
  }

  /** In DWARF 5, a list begins by describing its own columns. */
  #described(header: ByteReader, encoding: Encoding): PathEntry[] {
    const columns = Array.from(
      { length: header.byte() },
      () => ({ content: header.varint(), form: header.varint() }),
    );
    const count = header.varint();
    if (count > header.end - header.position) throw new Error("a file list is cut short");
    this.#unit.sections.spend(count * (STEPS_PER_NAME + columns.length));
    return Array.from({ length: count }, () => {
      const entry: PathEntry = { directory: 0 };
      for (const { content, form } of columns) {
        const value = readValue(header, form, encoding);
        if (content === LNCT_PATH) entry.path = value;
        if (content === LNCT_DIRECTORY_INDEX) entry.directory = value.number;
      }
      return entry;
    });
  }
}
