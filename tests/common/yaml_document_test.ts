import assert from "node:assert/strict";
import { z } from "zod";
import { mapping } from "../../lib/common/mapping.ts";
import { parseYamlDocument } from "../../lib/common/yaml_document.ts";

const SCHEMA = mapping({ name: z.string(), sizes: z.array(z.int()) });
const CLEAN = "name: pump\nsizes:\n  - 1\n  - 2\n";

const SAVED = {
  "CR alone as its line end": (text) => text.replaceAll("\n", "\r"),
  "no-break spaces": (text) => text.replaceAll(" ", "\u00a0"),
  "a closing Markdown fence": (text) => `${text}\`\`\`\n`,
  "keys in capitals": (text) => text.replace("sizes", "Sizes"),
};

for (const [name, save] of Object.entries(SAVED)) {
  Deno.test(`YAML with ${name} reads the same, and its mistakes keep their line`, () => {
    assert.deepEqual(parseYamlDocument(save(CLEAN), "f", SCHEMA).value, {
      name: "pump",
      sizes: [1, 2],
    });
    assert.throws(() => parseYamlDocument(save(CLEAN.replace("2", "x")), "f", SCHEMA), /line 4/);
  });
}

Deno.test("YAML inside a Markdown fence reads the same", () => {
  const { value } = parseYamlDocument(`\`\`\`yaml\r\n${CLEAN}\`\`\``, "f", SCHEMA);
  assert.deepEqual(value.sizes, [1, 2]);
});

Deno.test("A misspelt key is named, and not the key that it leaves missing", () => {
  const text = CLEAN.replace("sizes", "size");
  assert.throws(() => parseYamlDocument(text, "f", SCHEMA), /size: unknown key. Choose from: name/);
});
