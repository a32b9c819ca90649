//! `sqlite3` reads every committed row of a workspace's database, or refuses it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;
use transom::{Run, Workspace};

use crate::{Project, printed};

const COUNT: &str = "import sqlite3; sqlite3.connect('a.db').execute('select count(*) from t').fetchone()[0]";
const REFUSED: &str = "sqlite3.OperationalError";
/// One row is in the database's own file, and two are only in its log.
const WITH_LOG: &str = "pragma journal_mode=wal; create table t(x); insert into t values (1);
    pragma wal_checkpoint(truncate); insert into t values (2); insert into t values (3);";
const LARGE: &str =
    "create table t(x); with recursive n(i) as (select 1 union all select i + 1 from n where i < 2000)
    insert into t select zeroblob(10000) from n;";

fn native(project: &Project, source: &str) -> Command {
    let mut python = Command::new("python3");
    let connect = "import os, sqlite3, sys; db = sqlite3.connect('a.db', isolation_level=None)";
    python.current_dir(project.tree.path()).args(["-c", &format!("{connect}\n{source}")]);
    python
}

/// Runs SQL natively, and stops as a crash would, so that the database's other files stay.
fn write(project: &Project, sql: &str) {
    assert!(
        native(project, "db.executescript(sys.argv[1]); os._exit(0)").arg(sql).status().unwrap().success()
    );
}

fn with_database(sql: &str) -> Project {
    let project = Project::new();
    write(&project, sql);
    project
}

#[test]
fn a_database_opens_by_each_kind_of_name_and_is_read_only() {
    let project = with_database(WITH_LOG);
    let absolute = project.tree.join("a.db");
    project.tree.write(&json!({ "src/near": { "link": "../a.db" }, "src/a b?": { "link": absolute } }));
    for name in [
        "'a.db'",
        "b'/a.db'",
        "pathlib.Path('src/near')",
        "'file:a.db?mode=ro', uri=True",
        "'file:a.db?immutable=1', uri=True",
        "pathlib.Path('/src/a b?').as_uri(), uri=True",
    ] {
        let source =
            format!("import pathlib, sqlite3; list(sqlite3.connect({name}).execute('select sum(x) from t'))");
        project.prints(&source, "[(6,)]");
    }
    let open = "import sqlite3; db = sqlite3.connect('a.db'); db.row_factory = sqlite3.Row\n";
    let join =
        "db.execute('attach ? as b', ['a.db']); db.execute('create temp table u as select 1 from t join b.t')
dict(db.cursor().execute('select count(*) n from u').fetchone())";
    project.prints(&format!("{open}{join}"), "{'n': 9}");
    let copy =
        "own = sqlite3.connect(':memory:'); db.backup(own); own.execute('delete from t where x').rowcount";
    project.prints(&format!("{open}{copy}"), "3");
    project.raises(&format!("{open}db.execute('delete from t')"), REFUSED, "readonly");
    project.raises("import sqlite3; sqlite3.connect('b.db')", REFUSED, "'b.db': No such file");
    project.raises("import sqlite3; sqlite3.connect('.env')", REFUSED, "Permission denied");
}

#[test]
fn a_log_counts_up_to_its_last_whole_commit() {
    let project = with_database(WITH_LOG);
    let path = project.tree.join("a.db-wal");
    let mut log = std::fs::read(&path).unwrap();
    *log.last_mut().unwrap() ^= 1;
    for damaged in [&log[..], &log[..log.len() - 9]] {
        std::fs::write(&path, damaged).unwrap();
        project.prints(COUNT, "2");
    }
    // The cache is too small for the open transaction, whose pages therefore reach the log.
    let unfinished = with_database(&format!(
        "{WITH_LOG} pragma cache_size=1; begin; insert into t values (zeroblob(99999));"
    ));
    assert!(unfinished.tree.join("a.db-wal").metadata().unwrap().len() > 50_000);
    unfinished.prints(COUNT, "3");
}

#[test]
fn a_log_that_cannot_be_read_is_never_passed_over() {
    let mut project = with_database(WITH_LOG);
    let builder = || Workspace::builder(project.tree.path());
    let views =
        [(builder().deny(["*-wal"]), "-wal file may hold"), (builder().hide(["*-wal"]), "-shm file shows")];
    for (builder, reason) in views {
        project.view = builder.open().unwrap().view();
        project.raises(COUNT, REFUSED, reason);
    }
}

#[test]
fn half_a_transaction_is_refused() {
    let project =
        with_database(&format!("{LARGE} pragma cache_size=1; begin; update t set x = 1 where rowid < 99;"));
    project.raises(COUNT, REFUSED, "unfinished write");
}

#[test]
fn a_large_database_is_read_in_place_until_it_changes() {
    let project = with_database(LARGE);
    let in_repl = |source| project.run_with(Run::new().repl("db").memory(32 << 20), source);
    let count = "sum(1 for _ in db.execute('select x from t'))";
    assert_eq!(printed(in_repl("import sqlite3; db = sqlite3.connect('a.db')")), "");
    assert_eq!(printed(in_repl(count)), "2000");
    write(&project, "delete from t where rowid > 5");
    assert!(in_repl(count).stderr_text().contains("written to since it was opened"));
    project.prints(COUNT, "5");
}

#[test]
fn a_live_writer_never_shows_half_a_commit() {
    for mode in ["wal", "delete"] {
        let project = with_database(&format!(
            "pragma journal_mode={mode}; create table t(x); create table u(x); insert into t values (0); insert into u values (0)"
        ));
        let transfers =
            "import time; db.executescript('pragma synchronous=off; pragma wal_autocheckpoint=40')
for n in range(20000):
    db.executescript('begin; update t set x = x + 1; update u set x = x - 1; commit')
    n or print(flush=True)
    time.sleep(0.005)";
        let mut writer = native(&project, transfers).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(writer.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let report = project.run(
            "import sqlite3
seen = [1]
while len(set(seen)) < 20:
    try:
        db = sqlite3.connect('a.db')
    except sqlite3.OperationalError:
        continue
    t, u = db.execute('select t.x, u.x from t, u').fetchone()
    assert t == -u and t >= seen[-1], (t, u, seen)
    seen.append(t)",
        );
        writer.kill().and_then(|()| writer.wait()).unwrap();
        assert_eq!(printed(report), "");
    }
}
