// This is only type-checked, as CommonJS.

import { Workspace } from "transom";

export const text: Promise<string> = new Workspace(".").read("README.md");
