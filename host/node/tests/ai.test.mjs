// The tools in the real framework, with a model that follows a script.

import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { toolSchemas, Workspace } from "transom";
import { tools } from "transom/ai";
import { FILES, latch, tree } from "./support.mjs";

globalThis.AI_SDK_LOG_WARNINGS = false;

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const ws = new Workspace(tree({ ...FILES, "dot.png": Buffer.from(PNG, "base64") }), { hide: "secrets" });

/** Has a model make `calls` in one step and then stop. Gives what it was told of the tools, and of each call. */
async function converse(given, calls, options) {
  const usage = { inputTokens: {}, outputTokens: {} };
  const step = (content, unified) => ({ content, finishReason: { unified }, usage, warnings: [] });
  const asked = calls.map(([toolName, input], id) => ({ type: "tool-call", toolCallId: `${id}`, toolName, input: JSON.stringify(input) }));
  const steps = [step(asked, "tool-calls"), step([{ type: "text", text: "done" }], "stop")];
  const model = new MockLanguageModelV3({ doGenerate: async () => steps.shift() });
  const telemetry = { isEnabled: false };
  const { text } = await generateText({ model, tools: given, prompt: "Look.", stopWhen: stepCountIs(3), telemetry, ...options });
  assert.equal(text, "done");
  const { tools: offered, prompt } = model.doGenerateCalls[1];
  return { offered, outputs: prompt.at(-1).content.map(({ output }) => output) };
}

test("a model gets the schemas, and each answer as text, a mistake or a picture", async () => {
  const calls = [["grep", { pattern: "TODO" }], ["run", { code: "len(glob('*.py'))" }], ["read", { path: "secrets/plan.txt" }], ["read", { path: "dot.png" }]];
  const { offered, outputs: [found, ran, mistake, picture] } = await converse(tools(ws), calls);
  const outline = ({ name, description, inputSchema }) => [name, description, Object.keys(inputSchema.properties)];
  assert.deepEqual(offered.map(outline), toolSchemas({ repl: false }).map(outline));
  assert.deepEqual([found.type, found.value.split("\n").slice(0, 2), ran.value], ["text", ["README.md", "src/app.py"], "1\n"]);
  assert.ok(mistake.type === "error-text" && /not found/.test(mistake.value));
  assert.ok(picture.type === "content" && JSON.stringify(picture.value[1]).includes(PNG));
});

test("in strict mode a model sends null for what it does not want", async () => {
  const options = { names: ["run"], strict: true, repl: false };
  const nulls = Object.fromEntries(toolSchemas(options)[0].inputSchema.required.map((name) => [name, null]));
  const { offered, outputs } = await converse(tools(ws, options), [["run", { ...nulls, code: "6 * 7" }]]);
  assert.deepEqual([offered.map(({ name, strict }) => [name, strict]), outputs], [[["run", true]], [{ type: "text", value: "42\n" }]]);
});

test("conversations share variables only if the embedder asks for that", async () => {
  const run = async (code, options) => (await converse(tools(ws, options), [["run", { code, repl: "a" }]])).outputs[0];
  await run("x = 41", { repl: true });
  assert.deepEqual(await run("x", { repl: true }), { type: "text", value: "41\n" });
  const refused = await run("x");
  assert.ok(refused.type === "error-text" && /repl/.test(refused.value) && !/41/.test(refused.value), refused.value);
});

test("the framework's signal stops a script", async () => {
  const [controller, [ended, end]] = [new AbortController(), latch()];
  const view = ws.narrow({ audit: ({ by, outcome }) => (by === "guest" ? controller.abort() : end(outcome)) });
  const calls = [["run", { code: "glob('*')\nwhile True: pass" }]];
  await assert.rejects(converse(tools(view), calls, { abortSignal: controller.signal }), { name: "AbortError" });
  assert.equal(await ended, "cancelled");
});
