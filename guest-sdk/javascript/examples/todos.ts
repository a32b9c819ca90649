// Counts the lines that hold a word, by top-level directory.
import { grep } from "transom";

const counts = new Map<string, number>();
for (const { path, count } of grep(process.argv[2] ?? "TODO", { outputMode: "count" })) {
  const [top] = path.split("/");
  counts.set(top, (counts.get(top) ?? 0) + count);
}
for (const [top, count] of counts) console.log(count, top);
