//! The workspace's modules and packages.

use std::process::Command;

use serde_json::json;

use crate::Scripts;

fn with_packages() -> Scripts {
    let scripts = Scripts::new();
    let dual = json!({ "name": "@s/dual", "imports": { "#own": "./own.cjs" }, "exports": {
        ".": { "import": "./m.mjs", "require": "./c.cjs" }, "./parts/*": "./lib/*.cjs" } });
    scripts.tree.write(&json!({
        "node_modules/p/package.json": "\u{feff}{\"main\": \"lib/m\"}\r\n",
        "node_modules/p/lib/m.js": "#!/usr/bin/env node\r\nvar await = 3; exports.n = await + require('q'); return\r\n",
        "node_modules/p/node_modules/q/index.js": "module.exports = 10",
        "node_modules/q/index.js": "module.exports = 20",
        "node_modules/@s/dual/package.json": dual.to_string(),
        "node_modules/@s/dual/m.mjs": "export default 'import'",
        "node_modules/@s/dual/c.cjs": "module.exports = [require('#own'), require('@s/dual/parts/a')].join()",
        "node_modules/@s/dual/own.cjs": "module.exports = 'own'",
        "node_modules/@s/dual/lib/a.cjs": "module.exports = 'part'",
        "node_modules/linked": { "link": ".pnpm/linked@1/node_modules/linked" },
        "node_modules/.pnpm/linked@1/node_modules/linked/index.js": "module.exports = require('q')",
        "node_modules/.pnpm/linked@1/node_modules/q/index.js": "module.exports = 30",
        "node_modules/vault/index.js": "module.exports = 'hidden'",
        "node_modules/leak/package.json": "{\"main\": \"../../.env\"}",
    }));
    scripts
}

#[test]
fn packages_are_found_by_name() {
    with_packages().print(
        json!({}),
        &[
            (
                "[require('p').n, require('./node_modules/p').n, require('q'), require('linked')]",
                "[ 13, 13, 20, 30 ]",
            ),
            (
                "import d from '@s/dual'; import { n } from 'p'; [d, require('@s/dual'), n]",
                "[ 'import', 'own,part', 13 ]",
            ),
            ("require.resolve('p/package.json')", "/node_modules/p/package.json"),
            ("require('./src/c.js').c", "3"),
        ],
    );
}

#[test]
fn a_package_that_cannot_be_loaded_says_why() {
    let mut scripts = with_packages();
    scripts.fail(
        json!({}),
        &[
            ("require('absent')", "it is in no node_modules at or above /"),
            (
                "require('@s/dual/own.cjs')",
                "is not among the \"exports\" of /node_modules/@s/dual/package.json",
            ),
            ("require('p/absent')", "the package at /node_modules/p has no such file"),
            ("require('node:stream')", "the built-in modules are"),
            ("require('leak')", "access-denied"),
        ],
    );
    let mut message = |name: &str| {
        let code = format!("try {{ require('{name}') }} catch (e) {{ console.log(e.message) }}");
        scripts.run(&code, json!({}))["stdout"].to_string().replace(name, "NAME")
    };
    assert_eq!(message("vault"), message("absent"));
}

#[test]
fn imports_are_live_and_may_form_a_cycle_as_in_node() {
    let mut scripts = Scripts::new();
    scripts.tree.write(&json!({
        "index.mjs": "export * from './a.mjs'; export * from './b.mjs'; export * as all from './b.mjs'
            export { default as early, count as 'the count' } from './a.mjs'",
        "a.mjs": "import { Base, base } from './index.mjs'; import hoisted from './b.mjs'
            export let count = 0, other; export function bump() { count++; [other] = [count] }
            export const make = () => [new Base().name, base, hoisted()]
            export default (1 + 1)",
        "b.mjs": "import { make } from './a.mjs'; export default function () { return 'hoisted' }
            class Base { name = 'base' } export { Base }; export const base = 5",
        "main.mjs": "import { count, other, bump, make, early, all, 'the count' as n } from './index.mjs'
            import { again } from './again.mjs'
            bump(); bump(); console.log(count, other, n, again, make(), early, Object.keys(all).sort())",
        "again.mjs": "import { count } from './a.mjs'; export { count as again }",
    }));
    let node = Command::new("node").current_dir(scripts.tree.path()).arg("main.mjs").output().unwrap();
    assert!(node.status.success(), "{}", String::from_utf8_lossy(&node.stderr));
    let printed = String::from_utf8(node.stdout).unwrap();
    scripts.print(json!({}), &[("import './main.mjs'", printed.trim_end())]);
}
