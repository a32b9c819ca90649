//! `glob`, `grep`, `ls` and `read`.

use serde_json::json;

use crate::Scripts;

#[test]
fn the_four_functions_answer() {
    Scripts::new().print(json!({}), &[
        ("glob('*.{js,ts}')", "[ 'src/a.js', 'src/c.ts' ]"),
        ("grep('TODO').join('|')", "README.md:2:TODO: write|src/a.js:1:export const a = 1; // TODO"),
        ("grep(/todo:/i)", "[ { path: 'README.md', line: 2, text: 'TODO: write' } ]"),
        ("const [m] = grep('write', {before: 1}); [m.column, m.before]", "[ 7, [ '# Café' ] ]"),
        ("grep('TODO', {outputMode: 'count', path: 'src'})", "[ { path: 'src/a.js', count: 1 } ]"),
        ("grep('TODO', {outputMode: 'files_with_matches', type: 'md'})", "[ 'README.md' ]"),
        ("grep('TODO').skipped.map(s => s.reason + s.count).join()", "binary1,denied1,symlink1"),
        ("[glob('*', {limit: 1}).truncated, glob('*').truncated]", "[ true, false ]"),
        ("ls('.', {depth: 2, dotfiles: false, limit: 6})",
         "./\n  src/\n    a.js  79 B\n  README.md  20 B\n  data.bin  5 B\n  link  -> src/a.js\n  package.json  21 B\n[more entries exist]"),
        ("ls(['src', {path: '.', depth: 2}]).map(l => l.path + l.length)", "[ 'src3', '.9' ]"),
        ("ls().filter(e => e.denied).map(e => Object.keys(e).join())", "[ 'path,name,kind,denied' ]"),
        ("ls('src').every(e => Math.abs(e.modifiedMs - Date.now()) < 3.6e6)", "true"),
        ("grep('TODO|Café', {before: 1}).map(m => m.before.length).join()", "0,1,0"),
        ("read('README.md', {line: 2, limit: 1})", "TODO: write"),
        ("read('README.md', {line: -2, limit: 1}) + read('README.md', {offset: 2})", "# Café\nTODO: write"),
        ("[grep('TODO', {path: ['src', 'README.md', 'link']}).length, grep('TODO', ['src']).length, grep('TODO', []).length]", "[ 2, 1, 0 ]"),
        ("try { read('c.js') } catch (e) { console.log(e.message) }", r#""c.js" was not found; did you mean "src/c.ts"?"#),
        ("glob('*.json').map(read).map(t => JSON.parse(t).name)", "[ 'demo' ]"),
        ("import {grep as g} from 'transom'; const glob = 1; g('TODO').length + glob", "3"),
    ]);
}

#[test]
fn nothing_is_cut_unless_asked() {
    let mut scripts = Scripts::new();
    scripts.tree.write(&json!({ "big": { "join": [["row\n", 5000], ["x", 3000]] } }));
    let code = "[grep('^row').length, grep('^xx')[0].text.length, read('big').length]";
    scripts.print(json!({}), &[(code, "[ 5000, 3000, 23000 ]")]);
}

#[test]
fn a_file_that_is_too_large_is_noted() {
    let mut scripts = Scripts::new();
    scripts.tree.write(&json!({ "huge": { "join": [["xxxxxxxxxxxxxxxx", 4_300_000]] } }));
    let ran = scripts.run("grep('y', 'huge').length", json!({}));
    assert_eq!(ran["stderr"], "transom: skipped 1 as too-large: \"huge\"\n");
}

#[test]
fn errors_have_a_kind() {
    let mut scripts = Scripts::new();
    for (call, kind) in [
        ("read('vault/key')", "not-found"),
        ("read('.env')", "access-denied"),
        ("read('src')", "not-a-file"),
        ("read('data.bin')", "not-text"),
        ("ls('..')", "outside-root"),
        ("grep('(')", "invalid-pattern"),
        ("grep('a', {ignore_case: true})", "invalid-request"),
        ("grep('a', {limit: -1})", "invalid-request"),
        ("grep('a', {glob: [1]})", "invalid-request"),
        ("grep('a', {glob: Array(1).fill(null)})", "invalid-request"),
        ("glob('\\ud800')", "invalid-request"),
        ("read('README.md', {line: 0})", "invalid-request"),
        ("glob()", "invalid-request"),
    ] {
        scripts.print(json!({}), &[(&format!("try {{ {call} }} catch (e) {{ console.log(e.kind) }}"), kind)]);
    }
}

#[test]
fn an_answer_of_several_pages_is_whole() {
    let mut scripts = Scripts::new();
    scripts.tree.write(&json!({ "big": { "join": [["row\n", 60_000]] } }));
    let code = "for (const limit of [0, 25000, 50001]) {
          const rows = grep('^row', { limit, offset: 1 });
          console.log(rows.length, rows.every((row, at) => row.line === at + 2), rows.truncated, rows.hint)
        }
        grep('^row').skipped.map(s => s.reason + s.count).join()";
    let printed = "59999 true false undefined\n25000 true true undefined\n50001 true true undefined\n\
                   binary1,denied1,symlink1";
    scripts.print(json!({}), &[(code, printed)]);
}

#[test]
fn an_empty_answer_says_once_what_it_skipped() {
    let mut scripts = Scripts::new();
    scripts.tree.write(&json!({ ".gitignore": "*.log\n", "a.log": "kiwi\n" }));
    let ran = scripts.run("glob('*.log').length + glob('*.log').length", json!({}));
    let note = "transom: skipped 1 as ignored: \"a.log\"; pass { ignored: true } to include them\n";
    assert!(ran["stdout"] == "0\n" && ran["stderr"] == note, "{ran}");
    let stderr = scripts.run("grep('kiwi')", json!({}))["stderr"].to_string();
    assert!(
        stderr.contains("as denied") && stderr.contains("a.log") && !stderr.contains("vault"),
        "{stderr}"
    );
    scripts.print(json!({}), &[("grep('kiwi', { ignored: true }).length", "1")]);
}
