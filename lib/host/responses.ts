const TEXT_HEADERS = {
  "content-type": "text/plain; charset=utf-8",
  "x-content-type-options": "nosniff",
  // Compression would hold a stream's text back.
  "cache-control": "no-store, no-transform",
};

export function refusal(status: number, text: string): Response {
  return new Response(text, { status, headers: TEXT_HEADERS });
}

export function textStream(body: ReadableStream<Uint8Array>): Response {
  return new Response(body, { headers: TEXT_HEADERS });
}
