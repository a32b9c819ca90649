//! The ways in which a request, in `call`'s JSON, can be asked. Each goes on to the last page if its
//! `limit` is 0.

use serde_json::{Value, json};
use transom::{Answer, Guest, Language, Report, Request, Run, Sandbox, View};
use transom_tests::{Host, guest, sandbox};

/// Each page, through the Rust API.
pub(crate) fn pages(view: &View, request: &Value) -> Vec<Answer> {
    let mut fields = request.as_object().unwrap().clone();
    let op = fields.remove("op").unwrap();
    typed_pages(view, &Request::from_json(op.as_str().unwrap(), fields).unwrap())
}

/// As [`pages`], with no JSON to read first.
pub(crate) fn typed_pages(view: &View, request: &Request) -> Vec<Answer> {
    let mut pages = vec![view.answer(request).unwrap()];
    while let Some(cursor) = pages.last().and_then(|last| last.pages().first()?.next_cursor.clone()) {
        let mut next = request.clone();
        match &mut next {
            Request::Glob(glob) if glob.limit == 0 => glob.cursor = Some(cursor),
            Request::Grep(grep) if grep.limit == 0 => grep.cursor = Some(cursor),
            Request::List(list) if list.limit == 0 => list.cursor = Some(cursor),
            _ => break,
        }
        pages.push(view.answer(&next).unwrap());
    }
    pages
}

pub(crate) fn count_rows(pages: &[Answer]) -> usize {
    let rows = |page: &Answer| match page {
        Answer::Glob(page) => page.filenames.len(),
        Answer::Grep(page) => page.rows.len(),
        Answer::List(page) => page.listings.iter().map(|listing| listing.entries.len()).sum(),
        Answer::Read(page) => page.text.lines().count(),
        Answer::Outline(page) => page.symbols.len(),
    };
    pages.iter().map(rows).sum()
}

/// Through `transom call`, to the last byte. The client parses only the cursor.
pub(crate) fn by_call(host: &mut Host, request: &Value) {
    let mut request = request.clone();
    loop {
        let line = host.ask_raw(request.to_string().as_bytes());
        assert!(line.starts_with("[true"), "{line}");
        let end = &line[line.floor_char_boundary(line.len().saturating_sub(8192))..];
        match end.rsplit_once(r#""next_cursor":""#).and_then(|(_, rest)| rest.split_once('"')) {
            Some((cursor, _)) if request["limit"] == 0 => request["cursor"] = json!(cursor),
            _ => return,
        }
    }
}

/// Asks from inside the sandbox, in a fresh instance that collects every row and gives their number.
pub(crate) struct Guests {
    sandbox: Sandbox,
    rust: Guest,
}

pub(crate) type InGuest = fn(&Guests, &View, &Value) -> usize;

/// A guest's memory has 32-bit addresses, and holds about so many rows.
pub(crate) const MOST_GUEST_ROWS: usize = 3_000_000;

fn printed_number(report: Report) -> usize {
    assert!(report.succeeded(), "{}", report.stderr_text());
    report.stdout_text().trim().parse().unwrap()
}

/// A script's call: the function, its first argument and its options.
fn call_parts(request: &Value) -> (String, Value, Vec<(String, Value)>) {
    let mut fields = request.as_object().unwrap().clone();
    let function = fields.remove("op").unwrap().as_str().unwrap().into();
    let first = ["pattern", "paths", "path"].iter().find_map(|name| fields.remove(*name)).unwrap();
    (function, first, fields.into_iter().collect())
}

impl Guests {
    pub(crate) fn new() -> Self {
        // A million rows need more than the defaults.
        let mut limits = transom::Limits::default();
        (limits.memory, limits.timeout) = (3 << 30, std::time::Duration::from_secs(600));
        let sandbox = sandbox().limits(limits).build().unwrap();
        let rust = sandbox.block_on(sandbox.load(std::fs::read(guest("count_rows")).unwrap())).unwrap();
        Self { sandbox, rust }
    }

    pub(crate) fn by_rust(&self, view: &View, request: &Value) -> usize {
        let run = self.rust.run(view, Run::new().args([request.to_string()]));
        printed_number(self.sandbox.block_on(run).unwrap())
    }

    pub(crate) fn by_python(&self, view: &View, request: &Value) -> usize {
        let (function, first, options) = call_parts(request);
        let spell = |value: &Value| if value == true { "True".into() } else { value.to_string() };
        let options: String =
            options.iter().map(|(name, value)| format!(", {name}={}", spell(value))).collect();
        let call = format!("{function}({first}{options})");
        let source = match &*function {
            "ls" => format!("sum(map(len, {call}))"),
            "read" => format!("len({call}.splitlines())"),
            _ => format!("len({call})"),
        };
        self.script(view, Language::Python, &source)
    }

    pub(crate) fn by_javascript(&self, view: &View, request: &Value) -> usize {
        let (function, first, options) = call_parts(request);
        let camel_case = |name: &str| match name.split_once('_') {
            Some((head, tail)) => format!("{head}{}{}", tail[..1].to_uppercase(), &tail[1..]),
            None => name.into(),
        };
        let options: Value = options.into_iter().map(|(name, value)| (camel_case(&name), value)).collect();
        let count = match &*function {
            "ls" => "reduce((rows, one) => rows + one.length, 0)",
            "read" => r"match(/[^\n]*\n|[^\n]+/g).length",
            _ => "length",
        };
        self.script(view, Language::JavaScript, &format!("{function}({first}, {options}).{count}"))
    }

    fn script(&self, view: &View, language: Language, source: &str) -> usize {
        printed_number(
            self.sandbox.block_on(self.sandbox.script(view, language, source, Run::new())).unwrap(),
        )
    }
}
