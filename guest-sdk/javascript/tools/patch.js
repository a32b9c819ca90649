// Adds engine.wat to a component. As componentize-qjs builds it, QuickJS never runs a promise's
// callbacks, loses unhandled rejections, and traps on deep recursion.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import loadWabt from "wabt";

const COMPONENT_SECTION = { module: 1, component: 4 };
const MODULE_SECTION = { type: 1, function: 3, element: 9, code: 10 };
const HEADER_BYTES = 8;
const FEATURES = { extended_const: true };

/** Of the engine's code, which has no names. The numbers below and in engine.wat hold for it alone. */
const ENGINE_SHA256 = "bbe5a466665c3d081490f701123d1358d6319299f2b8d0397e78a43f04f95935";
const FUNCTIONS = { JS_CallInternal: 33, JS_ToCStringLen2: 122, JS_ExecutePendingJob: 888, JS_FreeValue: 1394 };
/** Places in the function table, counted from 0, and what takes each. */
const SLOTS = { 664: "$transom_native", 16: "$transom_on_rejection" };

/** @param {number} value @returns {number[]} */
const leb128 = (value) => (value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)]);

/** The number at the start of `bytes`, and what follows it. @param {Buffer} bytes @returns {[number, Buffer]} */
function splitNumber(bytes) {
  const length = bytes.findIndex((byte) => byte < 0x80) + 1;
  return [bytes.subarray(0, length).reduceRight((value, byte) => value * 0x80 + (byte & 0x7f), 0), bytes.subarray(length)];
}

/** @param {Buffer} wasm A module or a component. */
function sections(wasm) {
  const found = [];
  for (let rest = wasm.subarray(HEADER_BYTES); rest.length > 0; ) {
    const [size, after] = splitNumber(rest.subarray(1));
    found.push({ id: rest[0], body: after.subarray(0, size) });
    rest = after.subarray(size);
  }
  return found;
}

/** @param {Buffer} wasm @param {(id: number, body: Buffer) => Buffer} change */
function mapSections(wasm, change) {
  const changed = sections(wasm).flatMap(({ id, body: old }) => {
    const body = change(id, old);
    return [Buffer.from([id, ...leb128(body.length)]), body];
  });
  return Buffer.concat([wasm.subarray(0, HEADER_BYTES), ...changed]);
}

/** @param {Buffer} module @param {number} wanted */
const section = (module, wanted) => sections(module).find(({ id }) => id === wanted)?.body ?? Buffer.alloc(0);

const wabt = await loadWabt();

/** The engine's declarations with empty functions, then ours. wabt cannot assemble the whole in any useful time. @param {Buffer} engine */
function assembleOutline(engine) {
  const parsed = wabt.readWasm(new Uint8Array(engine), FEATURES);
  parsed.generateNames();
  parsed.applyNames();
  const text = parsed.toText({});
  const declarations = text.match(/^ {2}\((?:type|import) .*/gm) ?? [];
  const functions = (text.match(/^ {2}\(func \S+ \(type \S+?\)/gm) ?? []).map((head) => `${head})`);
  const [, head, entries] = /^( {2}\(elem .*? func )([^)]*)/m.exec(text) ?? [];
  const table = `${head}${Object.assign(entries.split(" "), SLOTS).join(" ")})`;
  let ours = readFileSync(new URL("engine.wat", import.meta.url), "utf8");
  for (const [name, index] of Object.entries(FUNCTIONS)) ours = ours.replaceAll(`$${name}`, () => `$f${index}`);
  const source = ["(module", ...declarations, ...functions, ours, table, ")"].join("\n");
  // As bytes, since a string is copied to wabt's small stack.
  const outline = wabt.parseWat("engine.wat", new TextEncoder().encode(source), FEATURES);
  outline.resolveNames();
  return Buffer.from(outline.toBinary({}).buffer);
}

/** @param {Buffer} engine */
function extend(engine) {
  const outline = assembleOutline(engine);
  return mapSections(engine, (id, body) => {
    if (id !== MODULE_SECTION.code) return Object.values(MODULE_SECTION).includes(id) ? section(outline, id) : body;
    const [[theirCount, theirs], [count, all]] = [body, section(outline, id)].map(splitNumber);
    // An empty function is its size, its count of locals and `end`.
    return Buffer.concat([Buffer.from(leb128(count)), theirs, all.subarray(3 * theirCount)]);
  });
}

/** @param {Buffer} component */
export function patch(component) {
  let isPatched = false;
  /** @type {(id: number, body: Buffer) => Buffer} */
  const visit = (id, body) => {
    if (id === COMPONENT_SECTION.component) return mapSections(body, visit);
    if (id !== COMPONENT_SECTION.module) return body;
    if (createHash("sha256").update(section(body, MODULE_SECTION.code)).digest("hex") !== ENGINE_SHA256) return body;
    isPatched = true;
    return extend(body);
  };
  const patched = mapSections(component, visit);
  if (!isPatched) throw new Error("this is not the QuickJS build that tools/engine.wat was written for; run `npm ci`");
  return patched;
}
