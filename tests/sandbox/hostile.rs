//! Each guest is stopped for the reason expected, beside one that asks for less and succeeds.

use std::io::ErrorKind::WouldBlock;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::json;
use transom::{Outcome, Report, Run, Workspace};
use transom_tests::{Tree, guest, transom};

use crate::{SANDBOX, assert_stopped, attempt, limited, load, plain, said};

const MIB: usize = 1 << 20;

fn run(run: Run) -> Report {
    let (_tree, workspace) = plain();
    SANDBOX.block_on(load(&SANDBOX, "hostile").run(&workspace, run)).unwrap()
}

#[track_caller]
fn check(name: &str, (enough, too_much): (usize, usize), outcome: Outcome, why: &str) {
    let report = run(attempt(name, too_much));
    assert_stopped(&report, outcome, why);
    assert_eq!(report.exit_code, 126);
    said(&run(attempt(name, enough)));
}

#[test]
fn the_deadline_ends_a_loop_a_sleep_and_a_search() {
    for name in ["spin", "sleep", "search"] {
        let report = run(attempt(name, 1 << 30).timeout(Duration::from_millis(700)));
        assert_stopped(&report, Outcome::TimedOut, "time limit of 700ms");
        assert_eq!(report.exit_code, 124);
        said(&run(attempt(name, 1)));
    }
}

#[test]
fn memory_is_bounded() {
    check("allocate", (16 * MIB, 256 * MIB), Outcome::OutOfMemory, "memory limit of 268435456 bytes");
    assert_stopped(&run(attempt("allocate", 16 * MIB).memory(8 * MIB)), Outcome::OutOfMemory, "8388608");
    assert_eq!(said(&run(attempt("survive", 256 * MIB))), "false");
}

#[test]
fn a_run_cannot_raise_a_limit() {
    let sandbox = limited(|limits| {
        (limits.memory, limits.output, limits.timeout) = (8 * MIB, 100, Duration::from_secs(1));
    });
    let (guest, (_tree, workspace)) = (load(&sandbox, "hostile"), plain());
    let greedy = |run: Run| {
        let run = run.memory(usize::MAX).output(usize::MAX).timeout(Duration::MAX);
        sandbox.block_on(guest.run(&workspace, run)).unwrap()
    };
    assert_stopped(&greedy(attempt("allocate", 16 * MIB)), Outcome::OutOfMemory, "8388608");
    assert_stopped(&greedy(attempt("sleep", 1 << 30)), Outcome::TimedOut, "1s");
    assert_eq!(greedy(attempt("print", 1000)).stdout.len(), 100);
}

#[test]
fn the_stack_is_bounded() {
    check("recurse", (10_000, 1 << 30), Outcome::Trapped, "stack limit of 33554432 bytes");
}

#[test]
fn a_panic_is_a_trap_that_keeps_its_message() {
    check("panic", (0, 1), Outcome::Trapped, "unreachable");
    assert!(run(attempt("panic", 1)).stderr_text().contains("assertion"));
}

#[test]
fn random_bytes_are_bounded() {
    check("random", (1024, 4 * MIB + 1), Outcome::Trapped, "limit of 4194304 random bytes");
}

#[test]
fn handles_are_bounded() {
    check("timers", (1000, 100_000), Outcome::Trapped, "limit of 16384 handles");
}

#[test]
fn a_request_is_bounded() {
    check("request", (MIB, 17 * MIB), Outcome::Trapped, "limit of 16777216 bytes in a call");
    assert_eq!(said(&run(attempt("request", MIB))), "limit-exceeded");
}

#[test]
fn output_is_cut_at_its_limit() {
    for name in ["print", "complain"] {
        let report = run(attempt(name, 17 * MIB));
        assert!(report.succeeded() && report.output_truncated);
        assert_eq!(report.stdout.len().max(report.stderr.len()), 16 * MIB);
        assert_eq!(report.notes, ["output was cut at the limit of 16777216 bytes"]);
        assert!(!run(attempt(name, MIB)).output_truncated);
    }
}

#[test]
fn streamed_output_past_the_limit_ends_the_run() {
    let (sender, lengths) = mpsc::channel();
    let sink = move |_, bytes: &[u8]| sender.send(bytes.len()).map_err(std::io::Error::other);
    let report = run(attempt("print", MIB).output(1000).stream(sink));
    assert_eq!((report.outcome, lengths.iter().sum::<usize>()), (Outcome::Trapped, 1000));
    assert!(report.notes[0].contains("output limit") && report.stdout.is_empty());
    let closed = run(attempt("print", MIB).stream(|_, _| Err(std::io::ErrorKind::BrokenPipe.into())));
    assert_eq!(closed.outcome, Outcome::Cancelled);
}

#[test]
fn running_out_of_files_is_an_ordinary_error() {
    assert_eq!(said(&run(attempt("open", 3000))), "2048 Err(QuotaExceeded)\nafter giving one back: true");
    assert!(said(&run(attempt("open", 2000))).starts_with("2000 Ok"));
}

#[test]
fn open_listings_are_bounded_in_bytes() {
    let files = (0..1000).map(|number| (format!("{number:0>224}"), json!("")));
    let tree = Tree::new(files.collect());
    let workspace = Workspace::builder(tree.path()).index(true).open().unwrap();
    let report = SANDBOX.block_on(load(&SANDBOX, "hostile").run(&workspace, attempt("listings", 2000)));
    let answer = said(&report.unwrap());
    assert!(
        answer.starts_with("262 Err") && answer.contains("quota") && answer.ends_with("true"),
        "{answer}"
    );
}

#[test]
fn reads_and_pages_fit_the_guest_whatever_it_asks_for() {
    let tree = Tree::new(json!({ "large": { "join": [[format!("{:x<9999}\n", ""), 2000]] } }));
    let (workspace, guest) = (Workspace::open(tree.path()).unwrap(), load(&SANDBOX, "hostile"));
    let ask =
        |name| said(&SANDBOX.block_on(guest.run(&workspace, attempt(name, 0).memory(16 * MIB))).unwrap());
    assert_eq!(ask("read"), "1048576 1048576\n([], true)");
    assert_eq!(ask("page"), (9999 * 2000).to_string());
}

#[test]
fn there_is_no_environment_and_no_input_but_the_runs() {
    let mut command = transom();
    let output = command.env("TOKEN", "secret").arg("run").arg(guest("hostile")).args(["environment", "0"]);
    load(&SANDBOX, "hostile");
    assert_eq!(String::from_utf8_lossy(&output.output().unwrap().stdout), "trying\n[]\ndone\n");
    assert_eq!(said(&run(attempt("echo", 0))), "");
    assert_eq!(said(&run(attempt("echo", 0).stdin("given"))), "given");
}

#[test]
fn there_is_no_network() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    for (name, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
        assert_eq!(said(&run(attempt(name, address.unwrap().port().into()))), "Err(PermissionDenied)");
    }
    assert_eq!(said(&run(attempt("resolve", 0))), "Err(\"permanent-resolver-failure\")");
    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), WouldBlock);
    assert_eq!(udp.recv(&mut [0; 8]).unwrap_err().kind(), WouldBlock);
    TcpStream::connect(tcp.local_addr().unwrap()).expect("the host can reach the same listener");
}

#[test]
fn an_http_request_fails_as_a_value_and_reaches_nothing() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    assert_eq!(said(&run(attempt("http", address.port().into()))), "Err(ErrorCode::HttpRequestDenied)");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), WouldBlock);
    TcpStream::connect(address).expect("the host can reach the same listener");
}

#[test]
fn what_an_http_request_holds_is_bounded() {
    assert_eq!(said(&run(attempt("http-parts", 2000))), "[true, true, true]");
    assert_eq!(said(&run(attempt("http-parts", 3000))), "[false, false, false]");
    check("http-headers", (8000, 9000), Outcome::Trapped, "limit of 8192 bytes of HTTP headers");
}

#[test]
fn what_http_handles_hold_counts_toward_the_memory_limit() {
    for name in ["http-clones", "http-lists", "http-requests", "http-paths", "http-bodies"] {
        let with = |amount| run(attempt(name, amount).memory(4 * MIB));
        assert_stopped(&with(4000), Outcome::OutOfMemory, "memory limit of 4194304 bytes");
        said(&with(40));
    }
    said(&run(attempt("http-dropped", 20_000).memory(4 * MIB)));
    // A guest with a garbage collector may keep many ordinary requests.
    said(&run(attempt("http-small", 10_000).memory(16 * MIB)));
}

#[test]
fn http_headers_can_be_edited_until_a_request_has_them() {
    assert_eq!(said(&run(attempt("http-edits", 0))), "a=2 a=3 c=1 HeaderError::Immutable");
}
