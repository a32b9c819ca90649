import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  // tsc checks this, and knows the globals.
  { rules: { "no-undef": "off" } },
];
