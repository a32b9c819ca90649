// What needs a parser. Most scripts need none, so each use is behind a cheaper test.

import { parse, type AnyNode, type Options, type Pattern, type Program } from "acorn";
import { syntaxError } from "./errors";

/** What rewritten code calls to import and export. */
export const LINKER = "__linker";

const OPTIONS: Options = { ecmaVersion: "latest", allowImportExportEverywhere: true, allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true };
const MAY_BE_MODULE = /(?:^|[;}/])\s?[ \t]{0,200}(?:import|export)\b|\bimport\s*[.(]/m;

type Edit = [start: number, end: number, text: string];

function tree(source: string, name: string, options?: Partial<Options>): Program {
  try {
    return parse(source, { ...OPTIONS, ...options });
  } catch (error) {
    throw syntaxError(error, name);
  }
}

/** Every line keeps its number. */
function edited(source: string, edits: Edit[]): string {
  let [result, at] = ["", 0];
  for (const [start, end, text] of edits.sort((a, b) => a[0] - b[0])) {
    result += source.slice(at, start) + text.padEnd(end - start) + source.slice(start, end).replace(/[^\n]+/g, "");
    at = end;
  }
  return result + source.slice(at);
}

function boundNames(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((property) => boundNames(property.type === "Property" ? property.value : property));
    case "ArrayPattern":
      return pattern.elements.flatMap(boundNames);
    case "RestElement":
      return boundNames(pattern.argument);
    case "AssignmentPattern":
      return boundNames(pattern.left);
    default:
      return [];
  }
}

function declaredNames(node: AnyNode): string[] {
  if (node.type === "VariableDeclaration") return node.declarations.flatMap(({ id }) => boundNames(id));
  return (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration") && node.id ? [node.id.name] : [];
}

const quoted = (node: AnyNode) => JSON.stringify(node.type === "Identifier" ? node.name : (node as { value: unknown }).value);
const exporting = (name: string, value: string) => `${LINKER}.export(${name}, () => ${value});`;

function importing(node: AnyNode & { type: "ImportDeclaration" }): string {
  const from = quoted(node.source);
  const bindings = node.specifiers.map((specifier) => {
    const name = specifier.type === "ImportSpecifier" ? quoted(specifier.imported) : specifier.type === "ImportDefaultSpecifier" ? '"default"' : "";
    return `const ${specifier.local.name} = ${LINKER}.binding(${from}, ${name});`;
  });
  return bindings.join(" ") || `${LINKER}.binding(${from});`;
}

/** Turns `import` and `export` into calls of the linker, which global code may hold. */
export function linked(source: string, name: string): string {
  if (!MAY_BE_MODULE.test(source)) return source;
  const edits: Edit[] = [];
  const recent: { type: { label: string }; start: number; end: number }[] = [];
  const { body } = tree(source, name, {
    onToken(token) {
      const [beforeLast, last] = recent;
      const isCall = last?.type.label === "import" && ["(", "."].includes(token.type.label);
      if (isCall && !["." , "?."].includes(beforeLast?.type.label)) {
        edits.push([last.start, last.end, token.type.label === "(" ? `${LINKER}.import` : LINKER]);
      }
      [recent[0], recent[1]] = [last, token];
    },
  });
  // Exports, and imports that follow other code, take effect first.
  let hoisted = "";
  let hasCode = false;
  for (const node of body) {
    const replace = (text: string, end = node.end) => edits.push([node.start, end, text]);
    if (node.type === "ImportDeclaration") {
      if (hasCode) hoisted += importing(node);
      replace(hasCode ? ";" : importing(node));
      continue;
    }
    hasCode = true;
    if (node.type === "ExportAllDeclaration") {
      const all = `${LINKER}.binding(${quoted(node.source)})`;
      replace(node.exported ? exporting(quoted(node.exported), all) : `${LINKER}.exportAll(${all});`);
    } else if (node.type === "ExportDefaultDeclaration") {
      const [declared] = declaredNames(node.declaration);
      hoisted += exporting('"default"', declared ?? `${LINKER}.default`);
      // The declaration's own start lies inside any parentheses.
      const keywords = /^export\b[^]*?\bdefault\b/.exec(source.slice(node.start, node.declaration.start + 1)) as RegExpExecArray;
      replace(declared ? ";" : `;${LINKER}.default =`, node.start + keywords[0].length);
      edits.push([node.end, node.end, ";"]);
    } else if (node.type === "ExportNamedDeclaration") {
      for (const declared of node.declaration ? declaredNames(node.declaration) : []) hoisted += exporting(`"${declared}"`, declared);
      for (const { local, exported } of node.specifiers) {
        const value = node.source ? `${LINKER}.binding(${quoted(node.source)}, ${quoted(local)})` : source.slice(local.start, local.end);
        hoisted += exporting(quoted(exported), value);
      }
      replace(";", node.declaration?.start);
    }
  }
  return edited(source, hoisted ? [[body[0].start, body[0].start, hoisted], ...edits] : edits);
}

/** Turns each top-level `const`, `let` or `class` that declares one of `names` into a `var`. */
export function redeclaring(source: string, name: string, names: string[]): string {
  const edits = tree(source, name).body.flatMap((node): Edit[] => {
    if (!declaredNames(node).some((declared) => names.includes(declared))) return [];
    if (node.type === "ClassDeclaration") return [[node.start, node.start, `var ${node.id.name} = `], [node.end, node.end, ";"]];
    if (node.type !== "VariableDeclaration") return [];
    const resets = node.declarations.filter(({ init }) => !init && node.kind === "let").map(({ end }): Edit => [end, end, " = void 0"]);
    return [[node.start, node.start + node.kind.length, "var"], ...resets];
  });
  return edited(source, edits);
}

/** Whether the last statement is an expression that is there for its value. */
export function endsInExpression(source: string, name: string): boolean {
  const last = tree(source, name).body.findLast(({ type }) => type !== "EmptyStatement");
  if (last?.type !== "ExpressionStatement") return false;
  const { expression } = last;
  if (expression.type === "AssignmentExpression" || expression.type === "UpdateExpression") return false;
  return !/^(?:process\.std(?:out|err)\.write|__linker\.binding)\(/.test(source.slice(last.start, last.start + 32));
}
