// These are the types of the libraries that ship none, and of built-ins that TypeScript does not know yet.

declare module "@bytecodealliance/wizer" { const program: string; export default program; }
declare module "path-browserify" { const path: typeof import("node:path"); export default path; }

interface Uint8Array { toBase64(options?: { alphabet: "base64url"; omitPadding: boolean }): string }
