import { stripTypeScriptTypes } from "node:module";
import { extname } from "node:path";
import { PAGE_FILES } from "./page_files.ts";

const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".js": "text/javascript",
  ".ts": "text/javascript",
};

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "connect", "worker"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** For every answer of the viewer, data included. */
export function headersFor(contentType: string): Record<string, string> {
  return {
    "content-type": contentType,
    "content-security-policy": CONTENT_SECURITY_POLICY,
    "cache-control": "no-store, no-transform",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
  };
}

/** The page and its files. They hold no data, so they need no token. */
export class Assets {
  readonly #bodies = new Map<string, string>();

  respond(urlPath: string): Response | undefined {
    const path = urlPath === "/" ? "/index.html" : urlPath;
    if (!Object.hasOwn(PAGE_FILES, path)) return undefined;
    const extension = extname(path);
    const body = this.#bodies.get(path) ??
      (extension === ".ts"
        ? stripTypeScriptTypes(PAGE_FILES[path], { mode: "transform" })
        : PAGE_FILES[path]);
    this.#bodies.set(path, body);
    return new Response(body, {
      headers: headersFor(`${CONTENT_TYPES[extension]}; charset=utf-8`),
    });
  }
}
