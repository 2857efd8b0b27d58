// Tokenises scripts with the engine that VS Code uses.
import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync(new URL(import.meta.resolve("vscode-oniguruma/release/onig.wasm"))));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync("crowny.tmLanguage.json", "utf8")),
});
const grammar = await registry.loadGrammar("source.crowny");

// The text and the scopes of each token.
function* tokenise(script) {
  let state = textmate.INITIAL;
  for (const line of script.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    yield* tokens.map((token) => [line.slice(token.startIndex, token.endIndex), token.scopes]);
    state = ruleStack;
  }
}

for (const [script, text, scope] of [
  ["pub fn größe(a: u8) {}", "größe", "entity.name.function"],
  ["pub fn f(a: u8) {}", "u8", "support.type"],
  ["type Id = int;", "type", "storage.type"],
  ["let type = 1;", "type", "variable.other"],
  ["match (a, b) {}", "match", "keyword.control"],
  ["match -= 1;", "match", "variable.other"],
  ["1..2.5e-3_f32", "2.5e-3_f32", "constant.numeric"],
  ["1.abs()", "abs", "entity.name.function"],
  ["'outer: loop { '\"' }", "'outer", "entity.name.label"],
  ["b'\\'' + x", "x", "variable.other"],
  ["/* a /* b */\nc */ d", "c ", "comment.block"],
  ['r#"a "\nb"# c', "b", "string.quoted.raw"],
  ['f"{{a}} {m["}"] + total:>8.2}"', "total", "variable.other"],
  ['f"{x::<8}"', "::<8", "constant.other.placeholder"],
  ['f"{u8::MAX}"', "MAX", "variable.other.constant"],
]) {
  test(`${text} in ${script} is ${scope}`, () => {
    const [, scopes] = tokenise(script).find(([token]) => token === text) ?? [];
    assert.equal(scopes?.at(-1), `${scope}.crowny`);
  });
}

test("no string or comment is left open at the end of a valid script", () => {
  const paths = globSync("../../{bench/scripts,cli/tests/scripts/{language,library},compiler/src}/**/*.cy");
  assert.ok(paths.length > 50);
  for (const path of paths) {
    const last = [...tokenise(`${readFileSync(path, "utf8")}\n;`)].at(-1);
    assert.deepEqual(last, [";", ["source.crowny"]], path);
  }
});
