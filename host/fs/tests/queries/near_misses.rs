//! The entries that `not-found` and `outside-root` offer.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::json;
use transom_fs::{
    Error, Glob, Grep, Kind, List, MemoryEntry, MemoryStore, Read, Request, Verdict, View, WorkspaceBuilder,
};

use crate::support::{Tree, ask};

fn offered<T: std::fmt::Debug>(result: Result<T, Error>) -> Vec<String> {
    match result.unwrap_err() {
        Error::NotFound { similar, .. } | Error::OutsideRoot { similar, .. } => similar,
        other => panic!("{other}"),
    }
}

/// As the command and the tools read, to which an absolute path is the host's.
fn read(view: &View, path: &str) -> Vec<String> {
    let mut request = Request::Read(Read::new(path));
    offered(view.localize(&mut request).and_then(|()| view.answer(&request)))
}

fn tree() -> Tree {
    let paths = [
        "src/utils/helper.ts",
        "src/main.rs",
        "lib/main.rs",
        "docs/Résumé 1.02\u{202f}PM.txt",
        "docs/it’s at 12:30",
        "vault/helper.ts",
        "node_modules/p/index.js",
        "README.md",
    ];
    Tree::new(&paths.map(|path| (path, "")))
}

#[test]
fn each_kind_of_slip_leads_to_the_file() {
    let tree = tree();
    let helper = [
        "helper.ts",
        "helper",
        "utils/helper.ts",
        "lib/helper.ts",
        "src/utils/helper.js",
        "src/utils/helpers.ts",
        "src/utils/hepler.ts",
        r"src\utils\helper.ts",
        r"C:\Users\me\app\SRC\Utils\HELPER.TS",
        "src/utils/helper.ts:12",
        "src/utils/helper.ts:12:5: error",
        "src/utils/helper.ts:12-20",
        "src/utils/helper.ts#L12-L20",
        "src/utils/helper.ts(12,5)",
        "src/utils/helper.ts::test_one",
        " src/utils/helper.ts\n",
        "\"src/utils/helper.ts\",",
        "`src/utils/helper.ts:3`",
        "@src/utils/helper.ts",
        "\u{200b}src/utils/helper.ts",
        "/Users/me/app/src/utils/helper.ts",
        "file:///Users/me/app/src/utils/helper.ts",
        "~/app/src/utils/helper.ts",
        "../app/src/utils/helper.ts",
        "vault/helper.ts",
    ];
    let others: [(&str, &[&str]); 10] = [
        ("Re\u{301}sume\u{301}\u{a0}1.02 PM.txt", &["docs/Résumé 1.02\u{202f}PM.txt"]),
        (r"docs/Résumé\ 1.02%20PM.txt", &["docs/Résumé 1.02\u{202f}PM.txt"]),
        ("it's at 12:30", &["docs/it’s at 12:30"]),
        ("main.rs", &["lib/main.rs", "src/main.rs"]),
        ("src/bin/main.rs", &["src/main.rs", "lib/main.rs"]),
        ("/app/src/main.rs", &["src/main.rs"]),
        ("index.js", &[]),
        ("/app/node_modules/p/index.js", &["node_modules/p/index.js"]),
        ("utils", &[]),
        ("src/nothing.rs", &[]),
    ];
    for builder in [tree.builder(""), tree.builder("").index(true)] {
        let view = builder.hide(["vault"]).open().unwrap();
        view.wait_for_index();
        for (asked, meant) in
            helper.map(|asked| (asked, &["src/utils/helper.ts"][..])).into_iter().chain(others)
        {
            assert_eq!(read(&view, asked), meant, "{asked}");
        }
    }
}

#[test]
fn every_query_offers_and_the_message_shows_what_cannot_be_seen() {
    let tree = tree();
    let view = tree.scanned();
    assert_eq!(offered(view.list(&List::new("utils"))), ["src/utils/"]);
    assert_eq!(offered(view.glob(&Glob { path: "doc".into(), ..Glob::new("*") })), ["docs/"]);
    assert_eq!(offered(view.glob(&Glob::new("../app/src/**/*.rs"))), ["src/"]);
    let paths = Some(vec!["src".into(), "README".into()]);
    assert_eq!(offered(view.grep(&Grep { paths, ..Grep::new("x") })), ["README.md"]);
    assert_eq!(read(&view.with_root("src").unwrap(), "../lib/main.rs"), ["main.rs"]);
    let answer = ask(&view, &json!({ "op": "read", "path": "docs/Résumé 1.02 PM.txt" }));
    assert!(
        answer["message"]
            .as_str()
            .unwrap()
            .ends_with(r#"PM.txt" (in JSON, "docs/Résumé 1.02\u202fPM.txt")?"#)
    );
}

/// `crowd` holds more entries than the search's budget, and comes before the file.
#[test]
fn the_search_is_bounded_and_hidden_entries_spend_none_of_it() {
    let store = MemoryStore::new();
    let paths = (0..150_000).map(|number| format!("crowd/{number}")).chain(["z/deep/needle".into()]);
    store.update(paths.map(|path| (path, Some(MemoryEntry::file(""))))).unwrap();
    let view = WorkspaceBuilder::default().mount("m", &store).open().unwrap();
    assert_eq!(read(&view, "needle"), [""; 0]);
    assert_eq!(read(&view, "m/z/needle"), ["m/z/deep/needle"]);
    let without_crowd =
        view.narrow(
            |path: &str, _: Kind| if path.starts_with("m/crowd/") { Verdict::Hide } else { Verdict::Allow },
        );
    assert_eq!(read(&without_crowd, "needle"), ["m/z/deep/needle"]);

    // A hook may be slow, so it is asked about far fewer.
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    let hooked = view.narrow(move |_: &str, _: Kind| {
        counter.fetch_add(1, Relaxed);
        Verdict::Allow
    });
    assert_eq!(read(&hooked, "needle"), [""; 0]);
    assert!((1000..=10_000).contains(&asked.load(Relaxed)), "{asked:?}");
    assert_eq!(read(&hooked, "m/z/needle"), ["m/z/deep/needle"]);
}

#[test]
fn a_shared_budget_ends_the_offers_and_plain_file_operations_make_none() {
    let tree = tree();
    let (view, sharing) = (tree.scanned(), tree.scanned().sharing_near_miss_budget());
    let offers = (0..1000).take_while(|_| read(&sharing, "README") == ["README.md"]).count();
    assert!((100..1000).contains(&offers), "{offers}");
    assert_eq!(offered(view.with_files(|files| files.metadata("README", true))), [""; 0]);
}
