import type { ProjectBoard } from "../config/project.ts";
import type { Settings } from "../config/settings.ts";
import type { PortSpec } from "../config/values.ts";
import { matchesGlob } from "../serial/glob.ts";
import { isUrl } from "../serial/port_url.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { kindIfNotBoard, usbIdOf } from "./usb_devices.ts";

/** The entry of `SERIAL_PORT` that opens every USB port. */
const EVERY_PORT = "*";

/** Once it is lost, its number goes to the next terminal window, which is no board. */
export function isBarePseudoTerminal(path: string): boolean {
  return /^\/dev\/(?:pts\/|ttys)\d+$/.test(path);
}

function isGlob(path: string): boolean {
  return !isUrl(path) && /[*?[]/.test(path.replace(/^\\\\\?\\/, ""));
}

/** Whether a name is one of these, in any letter case. */
export function isAny(known: readonly (string | undefined)[], name: string): boolean {
  const wanted = name.trim().toLowerCase();
  return known.some((value) => value?.toLowerCase() === wanted);
}

export function spellingsOf({ path }: SerialPortInfo): string[] {
  return [path, path.replace(/^\/dev\//, "")];
}

/** `1A86:7523`, `0x403:0x6001` and the like, as `usbIdOf` writes them. */
function usbIdIn(text: string): string | undefined {
  return /^(?:0x)?([\da-f]{1,4}) *: *(?:0x)?([\da-f]{1,4})$/.exec(text.toLowerCase())
    ?.slice(1).map((part) => part.padStart(4, "0")).join(":");
}

/** What the listing knows of a path, also when that is a link to a listed port. */
export function listedAs(
  driver: SerialDriver,
  path: string,
  listing: readonly SerialPortInfo[],
): SerialPortInfo | undefined {
  const node = driver.resolve(path) ?? path;
  const listed = listing.find((port) => port.path === path || port.path === node);
  return listed && { ...listed, path };
}

/** Which ports may be opened, which open by themselves, and what they are called. */
export class PortPolicy {
  /** The boards of the session's project file, as it is now. */
  project: readonly ProjectBoard[] = [];

  constructor(
    private readonly settings: Pick<
      Settings,
      "ports" | "ignore" | "names" | "demoPorts" | "writeConfirm"
    >,
    private readonly driver: SerialDriver,
  ) {}

  /** Whether `SERIAL_PORT` names ports, so that no other port opens. */
  get restricted(): boolean {
    return this.settings.ports.some(({ path }) => path !== EVERY_PORT);
  }

  /** The entry of `SERIAL_PORT` that covers a path. */
  specFor(path: string): PortSpec | undefined {
    const { ports } = this.settings;
    // A port's own entry comes before a glob that also covers it.
    return ports.find((spec) => this.driver.normalize(spec.path) === path) ??
      ports.find((spec) => this.names(spec.path, path));
  }

  /** Whether a path or glob from a setting or an argument means this port. */
  names(name: string, path: string): boolean {
    const wanted = this.driver.normalize(name);
    if (wanted === path) return true;
    if (isGlob(wanted)) return !isUrl(path) && matchesGlob(wanted, path);
    const node = this.driver.resolve(wanted);
    return node !== undefined && node === this.driver.resolve(path);
  }

  /** The ports that the settings ask for now, whether or not they are left alone. */
  async wanted(listing: readonly SerialPortInfo[]): Promise<SerialPortInfo[]> {
    const demos = this.settings.demoPorts.map(({ path }) => ({ path }));
    if (this.restricted) return await this.#portsAt([...demos, ...this.settings.ports], listing);
    const ours = await this.#projectPorts(listing);
    const isOther = (info: SerialPortInfo): boolean => ours.every(({ path }) => path !== info.path);
    return [...ours, ...[...demos, ...listing.filter(usbIdOf)].filter(isOther)];
  }

  async #portsAt(
    specs: readonly PortSpec[],
    listing: readonly SerialPortInfo[],
  ): Promise<SerialPortInfo[]> {
    const paths = await Promise.all(specs.map(({ path }) => {
      if (path === EVERY_PORT) return listing.filter(usbIdOf).map((info) => info.path);
      const name = this.driver.normalize(path);
      return isGlob(name) ? this.driver.expand(name) : [name];
    }));
    return [...new Set(paths.flat())].map((path) =>
      listedAs(this.driver, path, listing) ?? { path }
    );
  }

  /** An agent can edit the file, so it opens only what `open_serial_port` opens with no question. */
  async #projectPorts(listing: readonly SerialPortInfo[]): Promise<SerialPortInfo[]> {
    const specs = this.project.flatMap(({ port }) =>
      port ? { path: listing.find((info) => isAny(spellingsOf(info), port))?.path ?? port } : []
    );
    return (await this.#portsAt(specs, listing)).filter(({ path }) =>
      path.startsWith("sim://") || listedAs(this.driver, path, listing) ||
      (this.settings.writeConfirm === "off" && this.driver.resolve(path) !== undefined &&
        this.driver.isTerminal(path))
    );
  }

  /** The board of the project file that is this port. */
  entryFor(info: SerialPortInfo): ProjectBoard | undefined {
    return this.#keyedFor(info, this.project, ({ port }) => port);
  }

  /** The board of the project file that has this name or port. */
  entryCalled(name: string): ProjectBoard | undefined {
    return this.project.find(({ alias, port }) => isAny([alias, port], name));
  }

  /** A serial number comes before a path, and that before a link or a glob. */
  #keyedFor<Item>(
    info: SerialPortInfo,
    items: readonly Item[],
    keyOf: (item: Item) => string | undefined,
  ): Item | undefined {
    const by = (fits: (key: string) => boolean): Item | undefined =>
      items.find((item) => keyOf(item) !== undefined && fits(keyOf(item)!));
    return by((key) => isAny([info.serialNumber], key)) ??
      by((key) => isAny(spellingsOf(info), key)) ?? by((key) => this.names(key, info.path));
  }

  /** Why a port is not opened automatically, since opening can reset a device. */
  reasonToLeave(info: SerialPortInfo): string | undefined {
    if (this.#demoAt(info.path)) return undefined;
    const id = usbIdOf(info);
    const ignored = this.settings.ignore.some((item) =>
      usbIdIn(item) === (id ?? "") || this.names(item, info.path) ||
      this.names(item, this.driver.resolve(info.path) ?? info.path)
    );
    if (ignored) return "it is in SERIAL_IGNORE";
    const spec = this.specFor(info.path);
    const kind = spec && !isGlob(spec.path) ? undefined : kindIfNotBoard(info);
    return kind && `it looks like ${kind}`;
  }

  aliasFor(info: SerialPortInfo, entry = this.entryFor(info)): string | undefined {
    return this.#keyedFor(info, this.settings.names, ([key]) => key)?.[1] ?? entry?.alias ??
      this.#demoAt(info.path)?.alias;
  }

  #demoAt(path: string): { alias: string } | undefined {
    return this.settings.demoPorts.find((demo) => demo.path === path);
  }

  /** The listed or configured port that an alias or a path means, in any letter case. */
  async lookUp(
    name: string,
    listing: readonly SerialPortInfo[],
  ): Promise<SerialPortInfo | undefined> {
    const ports = [...await this.wanted(listing), ...listing];
    return ports.find(({ path }) => path === name) ??
      ports.find((info) => isAny([...spellingsOf(info), this.aliasFor(info)], name));
  }
}
