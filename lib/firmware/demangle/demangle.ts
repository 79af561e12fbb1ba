import { demangleCpp } from "./demangle_cpp.ts";
import { demangleLegacyRust, demangleRust } from "./demangle_rust.ts";
import { MangledText } from "./mangled_text.ts";

/** The first row that matches holds. Compilers add suffixes such as `.isra.0` and `.llvm.123`. */
const SCHEMES: [pattern: RegExp, read: (input: MangledText) => string][] = [
  [/^_ZN([\w$.]+)17h[0-9a-f]{16}E(?:\.[\w.]+)?$/, demangleLegacyRust],
  [/^_Z([\w$]+)(?:\.[\w.]+)?$/, demangleCpp],
  [/^_R([A-Z]\w+)(?:\.[\w.]+)?$/, demangleRust],
];
const MAX_SYMBOL_LENGTH = 4096;

/** The source name of a C++ or Rust symbol; nothing for a plain name or one not understood. */
export function demangle(symbol: string): string | undefined {
  if (symbol.length > MAX_SYMBOL_LENGTH) return undefined;
  for (const [pattern, read] of SCHEMES) {
    const body = pattern.exec(symbol)?.[1];
    if (!body) continue;
    try {
      return read(new MangledText(body)) || undefined;
    } catch {
      return undefined;
    }
  }
}
