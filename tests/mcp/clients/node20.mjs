// Lets the conformance suite load on Node.js 20. It imports `fs.globSync`, which no server scenario calls.
import { register } from "node:module";

const source = (text) => `data:text/javascript,${encodeURIComponent(text)}`;
const fs = source(`export * from "node:fs";
  export function globSync() { throw new Error("globSync needs Node.js 22"); }`);

register(
  source(`export const resolve = (name, context, next) =>
    next(name === "fs" && context.parentURL.includes("/conformance/dist/") ? ${JSON.stringify(fs)} : name);`),
);
