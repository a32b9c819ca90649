//! What scripts expect of Node.

use std::process::Command;

use serde_json::json;

use crate::Scripts;

/// Each of these must print here just what it prints in Node.
const AS_IN_NODE: &[&str] = &[
    "console.log('%s=%d', 'a', 1.5, [1, , 'x'], {a: {b: {c: {d: 1}}}}, new Map([[1, new Set([2n])]]), -0, class A {}, null)",
    "console.log(Array.from({length: 120}, (_, i) => i * i)); const o = {}; o.o = o; console.log(o, new Date(0))",
    "class P { x = 1; get y() { return 2 } } console.log(new P(), Object.create(null), [function f() {}, /a/g, Symbol('s')])",
    "const keys = new Map([[1, 2], ['a', 3]]).keys(); console.log(keys, new Set([1]).values()); console.log([...keys])",
    "console.table([{a: 1, b: 'x'}, {a: 22}]); console.group('g'); console.log('a\\nb')",
    "const b = fs.readFileSync('data.bin'); console.log(b, b.length, b.toString('hex'), b.toString(), b.subarray(2, 3) + '')",
    "console.log(fs.readFileSync('README.md', 'utf8'), fs.readdirSync('src').sort(), fs.existsSync('no'), fs.statSync('link').size)",
    "console.log(fs.lstatSync('link').isSymbolicLink(), fs.readlinkSync('link'), path.relative('.', fs.realpathSync('link')))",
    "console.log(fs.readdirSync('src', {withFileTypes: true}).map(e => e.name + e.isFile()).sort())",
    "for (const p of ['no', 'src', 'README.md/x']) try { fs.readFileSync(p) } catch (e) { console.log(e.code) }",
    "fs.readFile('README.md', {encoding: 'utf-8'}, (e, t) => console.log(e, t))",
    "require('node:fs/promises').stat('src').then(s => console.log(s.isDirectory()))",
    "void require('readline').createInterface({input: fs.createReadStream('README.md')}).on('line', l => console.log([l]))",
    "console.log(path.join('a', '../b', 'c.ts'), path.extname('a.tar.gz'), path.parse('/a/b.c'))",
    "console.log(new TextEncoder().encode('é😀\\ud800'), Buffer.from('é').toString('base64'), structuredClone({a: [new Set([1])]}))",
    "for (const hex of ['eda080', 'c080', 'f4908080', 'e08080', '2541f09f9880']) console.log([...Buffer.from(hex, 'hex').toString()])",
    "const ring = (n) => { const o = {n}; o.o = o; return o }, view = (n) => new DataView(Uint8Array.of(n).buffer);
     const makers = [ring, view, Object, Array, n => new Date(n), n => view(n).buffer, n => new Set([{n: 1}, {n}]), n => new Map([[{}, n]])];
     console.log(makers.map(make => [1, 2].map(n => require('util').isDeepStrictEqual(make(1), make(n)))).join(' '))",
    "for (const code of ['failed', 1.5]) for (const end of [() => process.exit(code), () => process.exitCode = code])
       try { end() } catch { console.log('refused') }",
    "let seed = 1; const bytes = [0x41, 0x80, 0x90, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xe1, 0xed, 0xf0, 0xf1, 0xf4, 0xff];
     const noise = Uint8Array.from({length: 3000}, () => bytes[(seed = seed * 48271 % 2147483647) % bytes.length]);
     console.log(new TextDecoder().decode(noise))",
    "const u = new URL('../a b?x=1&y=é#h', 'https://u:p@Bücher.example:443/p/q'); console.log(u, URL.canParse('no'), JSON.stringify(u))",
    "const u = new URL('http://a/?b=1&a=2&b=3'), p = u.searchParams; p.set('b', 'x y'); p.append('c', '&'); p.sort(); console.log(u.href);
     u.search = 'z=1'; u.port = 'no'; u.pathname = 'é'; p.delete('q'); console.log([...p], u.href, `${new URLSearchParams({a: 1})}`)",
    "try { new URL('no') } catch (e) { console.log(e.name, e.code) }",
    "const url = require('url'); console.log(url.fileURLToPath(url.pathToFileURL('/a b#?%/')), fs.readFileSync(url.pathToFileURL('README.md')).length)",
    "for (const name of ['md5', 'sha1', 'sha224', 'SHA-256', 'sha384', 'sha512']) for (const as of ['hex', 'base64url', undefined])
       console.log(require('crypto').createHash(name).update('é').update('00ff', 'hex').update(fs.readFileSync('data.bin')).digest(as)?.slice(0, 40))",
    "const zlib = require('zlib'), kiwi = Buffer.from('H4sIAAAAAAAAA8vOLM/kAgDMUiWpBQAAAA==', 'base64'), text = 'é'.repeat(999);
     console.log(`${zlib.unzipSync(zlib.deflateSync(text))}` === text, `${zlib.gunzipSync(Buffer.concat([zlib.gzipSync('a'), zlib.gzipSync('b')]))}`);
     for (const bad of [kiwi.subarray(0, 15), Buffer.from('not gzip at all')]) try { zlib.gunzipSync(bad) } catch { console.log('refused') }",
];

#[test]
fn scripts_print_what_node_prints() {
    let mut scripts = Scripts::new();
    for case in AS_IN_NODE {
        let code = format!("const fs = require('fs'), path = require('node:path'); {case}");
        let node =
            Command::new("node").current_dir(scripts.tree.path()).args(["-e", &code]).output().unwrap();
        assert!(node.status.success() && !node.stdout.is_empty(), "{case}");
        scripts.print(json!({}), &[(&code, String::from_utf8(node.stdout).unwrap().trim_end())]);
    }
}

#[test]
fn modules_are_imported_in_every_style() {
    Scripts::new().print(json!({}), &[
        ("import fs, {existsSync as e} from 'node:fs'\nimport * as p from 'path'\n;[e === fs.existsSync, p.sep]", "[ true, '/' ]"),
        ("const {readFile} = await import('fs/promises'); (await readFile('/README.md')).length", "20"),
        ("console.log(twice(a));\nimport twice, {a} from './src/a.js'", "2"),
        ("[require('./src/b').b, require('./package.json').name]", "[ 2, 'demo' ]"),
        ("export const x = 1; export default (2); [x, import.meta.dirname, require.main === module]", "[ 1, '/', true ]"),
        ("require('fs').globSync('src/*.js')", "[ 'src/a.js' ]"),
    ]);
}

#[test]
fn arguments_and_stdin_arrive() {
    Scripts::new().print(json!({ "args": ["x", "y"], "stdin": "é\r\nb\n" }), &[
        ("process.argv.slice(2)", "[ 'x', 'y' ]"),
        ("[require('fs').readFileSync(0, 'utf8')]", "[ 'é\\r\\nb\\n' ]"),
        ("let s = ''; process.stdin.on('data', d => s += d).on('end', () => console.log(s.length))", "5"),
        ("for await (const l of require('readline').createInterface({input: process.stdin})) console.log(l)", "é\nb"),
    ]);
}

#[test]
fn what_cannot_work_says_why() {
    let mut scripts = Scripts::new();
    scripts.tree.write(&json!({ "pipe": { "fifo": true } }));
    scripts.fail(
        json!({}),
        &[
            ("require('fs').writeFileSync('new', '')", "the workspace is read-only"),
            ("await require('fs').promises.rm('README.md')", "the workspace is read-only"),
            ("import {execSync} from 'child_process'; execSync('ls')", "cannot start processes"),
            ("await fetch()", "has no network"),
            ("import _ from 'lodash'", "there are no packages here"),
            ("import {nope} from 'fs'", "has no export named \"nope\""),
            ("require('fs').readFileSync('.env')", "EACCES"),
            ("require('fs').readFileSync('pipe')", "kind: 'not-a-file',\n  code: 'ENOTSUP'"),
            ("read('pipe')", "kind: 'not-a-file',\n  code: 'ENOTSUP'"),
            ("require('fs').readFileSync('vault/../README.md')", "ENOENT"),
            ("await eval('import(\"x\")')", "could not load module"),
        ],
    );
    assert!(!scripts.tree.join("new").exists() && scripts.tree.join("README.md").exists());
}
