// Runs with the board's end of a terminal as stdin and stdout. Blocking calls keep it quick.
const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
const input = new Uint8Array(4096);
let typed = "";

function print(text: string) {
  let bytes = encoder.encode(text);
  while (bytes.length > 0) bytes = bytes.subarray(Deno.stdout.writeSync(bytes));
}

function answer(key: string) {
  if (key !== "\n") {
    typed += key;
    return key;
  }
  const line = typed;
  typed = "";
  return `\r\ngot ${line}\r\nOK\r\nfw> `;
}

print("fw> ");
console.error("ready");
for (let count; (count = Deno.stdin.readSync(input));) {
  print([...decoder.decode(input.subarray(0, count))].map(answer).join(""));
}
