import { run } from "../run";

export const evaluate = (source: string, args: string[]): number => run(source, args);
