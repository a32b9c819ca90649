//! Hidden means absent: twin trees, and trees that change during a query.

mod checkouts;
mod compressed;
mod races;
mod requests;
mod scenario;
mod twins;

use std::sync::LazyLock;

use serde_json::{Value, json};
use transom::{Guest, Limits, Run, Sandbox, View, WorkspaceBuilder};
use transom_tests::{comparable, guest, parsers, typed};

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| {
    let mut limits = Limits::default();
    (limits.timeout, limits.compile_time) = (limits.timeout * 10, limits.compile_time * 10);
    transom_tests::sandbox().limits(limits).build().unwrap()
});
static RELAY: LazyLock<Guest> = LazyLock::new(|| load("relay"));
static OUTLINE_RELAY: LazyLock<Guest> = LazyLock::new(|| load("outline_relay"));
static FILES: LazyLock<Guest> = LazyLock::new(|| load("files"));
static FILES_PREVIEW1: LazyLock<Guest> = LazyLock::new(|| load("preview1/files"));

fn load(name: &str) -> Guest {
    SANDBOX.block_on(SANDBOX.load(std::fs::read(guest(name)).unwrap())).unwrap()
}

/// Where a workspace gets its entries.
#[derive(Clone, Copy, Debug)]
struct Mode {
    index: bool,
    portable: bool,
    /// Whether it uses the saved index.
    saved: bool,
}

impl Mode {
    fn of(number: u64) -> Self {
        Self { index: number & 1 != 0, portable: number & 2 != 0, saved: false }
    }

    fn open(self, builder: WorkspaceBuilder) -> View {
        let builder = parsers().add_to(builder).index_cache(self.saved.then(transom_tests::cache_dir));
        let workspace = builder.index(self.index).portable(self.portable).open().unwrap();
        workspace.wait_for_index();
        workspace.view()
    }

    fn flags(self) -> impl Iterator<Item = &'static str> {
        (!self.index).then_some("--no-index").into_iter().chain(self.portable.then_some("--portable"))
    }
}

fn ask_directly(view: &View, request: &Value) -> Value {
    comparable(transom_tests::ask_directly(view, request))
}

/// One answer for each line.
fn converse(guest: &Guest, view: &View, lines: &[String]) -> Vec<String> {
    let report = SANDBOX.block_on(guest.run(view, Run::new().stdin(lines.join("\n")))).unwrap();
    let answers: Vec<String> = report.stdout_text().lines().map(Into::into).collect();
    assert!(report.succeeded() && answers.len() == lines.len(), "{}", report.stderr_text());
    answers
}

fn ask_through_imports(view: &View, requests: &[Value]) -> Vec<Value> {
    let is_outline = |request: &Value| request["op"] == "outline";
    let [mut others, mut outlines] =
        [(&RELAY, false), (&OUTLINE_RELAY, true)].map(|(relay, takes_outlines)| {
            let its_own = requests.iter().filter(|request| is_outline(request) == takes_outlines);
            let lines: Vec<_> = its_own.map(|request| json!(typed(request).unwrap()).to_string()).collect();
            if lines.is_empty() { Vec::new() } else { converse(relay, view, &lines) }.into_iter()
        });
    let lines =
        requests.iter().map(|request| if is_outline(request) { outlines.next() } else { others.next() });
    lines.map(|line| comparable(serde_json::from_str(&line.unwrap()).unwrap())).collect()
}

fn ask_through_wasi(view: &View, commands: &[String]) -> Vec<Value> {
    converse(&FILES, view, commands).into_iter().map(Into::into).collect()
}

fn ask_through_preview1(view: &View, commands: &[String]) -> Vec<Value> {
    converse(&FILES_PREVIEW1, view, commands).into_iter().map(Into::into).collect()
}
