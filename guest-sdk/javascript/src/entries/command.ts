import environment from "wasi:cli/environment@0.2.12";
import exit from "wasi:cli/exit@0.2.12";
import { run as runScript } from "../run";

/** The bundled program, which tools/build.js puts here. */
declare const PROGRAM: string;

export const run = {
  run(): void {
    // The last statement keeps a final expression from being printed.
    const status = runScript(`${PROGRAM}\n;void 0`, environment.getArguments());
    if (status !== 0) exit.exitWithCode(status);
  },
};
