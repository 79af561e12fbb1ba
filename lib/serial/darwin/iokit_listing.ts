/**
 * The listing of macOS. It is not the addon's, which leaks memory at every call and gives neither
 * the product name nor the USB interface that tells the two ports of a J-Link or FT2232 apart.
 */
import { escapeControls } from "../../common/text.ts";
import { requireFfi } from "../permissions.ts";
import { cString, fromCString } from "../posix/libc.ts";
import type { SerialPortInfo } from "../serial_like.ts";

const FRAMEWORKS = {
  iokit: "/System/Library/Frameworks/IOKit.framework/IOKit",
  foundation: "/System/Library/Frameworks/CoreFoundation.framework/CoreFoundation",
};
/** A `CFTypeRef` is often a small value with a tag and no address, so it is kept as a number. */
const REF = "u64";
const ENTRY = "u32";
const IOKIT = {
  IOServiceMatching: { parameters: ["buffer"], result: REF },
  IOServiceGetMatchingServices: { parameters: ["u32", REF, "buffer"], result: "i32" },
  IOIteratorNext: { parameters: [ENTRY], result: ENTRY },
  IOObjectConformsTo: { parameters: [ENTRY, "buffer"], result: "u32" },
  IOObjectRelease: { parameters: [ENTRY], result: "i32" },
  IORegistryEntryGetParentEntry: { parameters: [ENTRY, "buffer", "buffer"], result: "i32" },
  IORegistryEntryCreateCFProperty: { parameters: [ENTRY, REF, REF, "u32"], result: REF },
} as const;
const FOUNDATION = {
  CFStringCreateWithCString: { parameters: [REF, "buffer", "u32"], result: REF },
  CFStringGetCString: { parameters: [REF, "buffer", "i64", "u32"], result: "u8" },
  CFNumberGetValue: { parameters: [REF, "i64", "buffer"], result: "u8" },
  CFGetTypeID: { parameters: [REF], result: "u64" },
  CFStringGetTypeID: { parameters: [], result: "u64" },
  CFNumberGetTypeID: { parameters: [], result: "u64" },
  CFRelease: { parameters: [REF], result: "void" },
} as const;
const UTF8 = 0x08000100;
const SINT64 = 4n;
const TEXT_BYTES = 1024;
/** The class since macOS 10.11, and the one that older drivers attach to. */
const USB_DEVICE_CLASSES = ["IOUSBHostDevice", "IOUSBDevice"].map(cString);

/** Tests pass a library of their own as both `frameworks`. */
export function loadListing(frameworks: typeof FRAMEWORKS = FRAMEWORKS): () => SerialPortInfo[] {
  requireFfi();
  const io = Deno.dlopen(frameworks.iokit, IOKIT).symbols;
  const cf = Deno.dlopen(frameworks.foundation, FOUNDATION).symbols;

  function property(entry: number, name: string): string | number | undefined {
    const key = cf.CFStringCreateWithCString(0n, cString(name), UTF8);
    const value = io.IORegistryEntryCreateCFProperty(entry, key, 0n, 0);
    cf.CFRelease(key);
    if (!value) return undefined;
    const into = new Uint8Array(TEXT_BYTES);
    const type = cf.CFGetTypeID(value);
    const isText = type === cf.CFStringGetTypeID() &&
      cf.CFStringGetCString(value, into, BigInt(TEXT_BYTES), UTF8);
    const isNumber = type === cf.CFNumberGetTypeID() && cf.CFNumberGetValue(value, SINT64, into);
    cf.CFRelease(value);
    if (isNumber) return new Uint32Array(into.buffer)[0];
    return isText ? fromCString(into) : undefined;
  }

  /** Walks up to the nearest USB device. Any above it are hubs, with names of their own. */
  function usbDetails(entry: number, usbInterface?: string): Omit<SerialPortInfo, "path"> {
    const number = (name: string): number | undefined => {
      const value = property(entry, name);
      return typeof value === "number" ? value : undefined;
    };
    // CoreFoundation's numbers are all signed.
    const id = (name: string): number => (number(name) ?? 0) & 0xffff;
    const text = (name: string): string | undefined =>
      escapeControls(String(property(entry, name) ?? "")) || undefined;
    if (USB_DEVICE_CLASSES.some((name) => io.IOObjectConformsTo(entry, name))) {
      return {
        usbVendorId: id("idVendor"),
        usbProductId: id("idProduct"),
        serialNumber: text("USB Serial Number"),
        // The older properties have underscores for punctuation, as in `Z_Wave`.
        manufacturer: text("kUSBVendorString") ?? text("USB Vendor Name"),
        product: text("kUSBProductString") ?? text("USB Product Name"),
        location: number("locationID")?.toString(16).padStart(8, "0"),
        usbInterface,
      };
    }
    usbInterface ??= number("bInterfaceNumber")?.toString(16).padStart(2, "0");
    const parent = new Uint32Array(1);
    if (io.IORegistryEntryGetParentEntry(entry, cString("IOService"), parent) !== 0) return {};
    const details = usbDetails(parent[0], usbInterface);
    io.IOObjectRelease(parent[0]);
    return details;
  }

  return () => {
    const iterator = new Uint32Array(1);
    // The search releases the dictionary that it is given.
    const wanted = io.IOServiceMatching(cString("IOSerialBSDClient"));
    const failure = io.IOServiceGetMatchingServices(0, wanted, iterator);
    if (failure) throw new Error(`IOKit failed with error 0x${(failure >>> 0).toString(16)}.`);
    const ports: SerialPortInfo[] = [];
    for (let entry; (entry = io.IOIteratorNext(iterator[0])); io.IOObjectRelease(entry)) {
      const path = property(entry, "IOCalloutDevice");
      if (typeof path === "string") ports.push({ path, ...usbDetails(entry) });
    }
    io.IOObjectRelease(iterator[0]);
    return ports;
  };
}
