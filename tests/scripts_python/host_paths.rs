//! A host path that works in a tool works in a script.

use serde_json::{Value, json};
use transom_tests::{Host, Tree};

fn prints(host: &mut Host, language: &str, code: &str) -> Value {
    let answer = host.ask(&json!({ "op": "run", "language": language, "code": code }));
    assert_eq!(answer[1]["exit_code"], 0, "{code}\n{answer}");
    answer[1]["stdout"].as_str().unwrap().trim_end().into()
}

#[test]
fn work_in_queries_and_file_operations_over_the_root_and_mounts() {
    let tree = Tree::new(
        json!({ "w/src/a.py": "one", "w/vault/b.py": "two", "docs/c.md": "three", "out.txt": "four" }),
    );
    let top = tree.path().display();
    let mut host = Host::call(&tree.join("w"), &["--hide", "vault/", "--mount", &format!("d={top}/docs")]);
    for (code, expected) in [
        (
            "open(f'{top}/w/src/a.py').read(), read(f'{top}/docs/c.md'), open('/src/a.py').read()",
            "('one', 'three', 'one')",
        ),
        ("[at.removeprefix(top) for at, _, _ in os.walk(f'{top}/w')]", "['/w', '/w/d', '/w/src']"),
        (
            "[str(path.relative_to(top)) for path in Path(top, 'w').resolve(strict=True).rglob('*.py')]",
            "['w/src/a.py']",
        ),
        (
            "glob(f'{top}/w/**/*.py'), glob('*', f'{top}/docs'), len(ls(f'{top}/w'))",
            "(['src/a.py'], ['d/c.md'], 2)",
        ),
        ("[row.path for row in grep('e', glob=[f'{top}/w/**', f'!{top}/docs/*'])]", "['src/a.py']"),
        ("os.chdir(f'{top}/w/src'); os.listdir()", "['a.py']"),
        // Nothing leads a script to the host's path, and a relative path is never taken for it.
        (
            "[os.path.exists(path) for path in (top, f'{top}/out.txt', f'{top}/w/vault', f'{top[1:]}/w')]",
            "[False, False, False, False]",
        ),
        ("os.chdir('src'); os.chdir('/'); os.getcwd(), os.path.exists(f'{top[1:]}/w')", "('/', False)"),
    ] {
        let code = format!("import os; from pathlib import Path; top = '{top}'\n{code}");
        assert_eq!(prints(&mut host, "python", &code), expected, "{code}");
    }
    let code = format!(
        "const fs = require('fs'), top = '{top}';
        console.log(fs.readFileSync(top + '/docs/c.md', 'utf8'), fs.readdirSync(top + '/w').join(), read(top + '/w/src/a.py'),
            fs.realpathSync(top + '/w/src/a.py'), fs.existsSync(top + '/w/vault'), fs.existsSync(top.slice(1) + '/w'))"
    );
    assert_eq!(prints(&mut host, "javascript", &code), "three d,src one /src/a.py false false");
}

#[test]
fn an_entry_at_the_roots_own_path_wins_unless_the_script_spells_it_or_it_is_hidden() {
    let tree = Tree::new(json!({ "a": "outer" }));
    let root = tree.path().to_str().unwrap();
    tree.write(&json!({ format!("{}/a", &root[1..]): "inner" }));
    let made = format!("import os; open(os.path.abspath('{}/a')).read()", &root[1..]);
    let mut host = Host::call(tree.path(), &[]);
    assert_eq!(prints(&mut host, "python", &made), "'inner'");
    assert_eq!(prints(&mut host, "python", &format!("open('{root}/a').read()")), "'outer'");
    let mut hiding = Host::call(tree.path(), &["--hide", &format!("/{}", root.split('/').nth(1).unwrap())]);
    assert_eq!(prints(&mut hiding, "python", &made), "'outer'");
}

#[test]
fn are_off_for_an_embedders_own_runs() {
    let project = crate::Project::new();
    let source = format!("open('{}/README.md')", project.tree.path().display());
    project.raises(&source, "FileNotFoundError", "README.md");
}
