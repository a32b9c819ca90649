// This is only type-checked, against the declarations that the package ships.

import { generateText, type LanguageModel } from "ai";
import { ALLOW, TransomError, Workspace, type FileCount, type Match } from "transom";
import { tools } from "transom/ai";

await using ws = new Workspace(".", { hide: "secrets", fsAccess: async () => ALLOW, mounts: { docs: { "a.md": "" } } });

export const matches: Match[] = await ws.grep("a", { ignoreCase: true, signal: AbortSignal.timeout(1) });
export const counts: FileCount[] = await ws.grep("a", { outputMode: "count" });
export const paths: string[] = await ws.grep("a", { outputMode: "files_with_matches" });
export const isMissing = (error: unknown) => error instanceof TransomError && error.kind === "not-found";
await ws.run("f(1)", { functions: { f: (id: number) => id, g() { return this.signal.aborted; } } });

// @ts-expect-error Options are in camel case.
await ws.grep("a", { ignore_case: true });
// @ts-expect-error A hook must give a verdict.
ws.narrow({ fsAccess: () => true });

export async function ask(model: LanguageModel): Promise<boolean[]> {
  const { staticToolResults } = await generateText({ model, prompt: "", tools: tools(ws, { names: ["grep"] }) });
  return staticToolResults.map(({ output }) => output.isError);
}
