//! Small attempts to take too much or to get out, named by the first argument. The second is how
//! much. Each prints `trying` first, and `done` if nothing stopped it.

use std::hint::black_box;
use std::io::{Read, Write};
use std::mem::forget;
use std::net::{TcpStream, UdpSocket};
use std::time::Duration;

use wasip2::clocks::monotonic_clock;
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{DescriptorFlags, OpenFlags, PathFlags};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, Method, OutgoingBody, OutgoingRequest, Scheme};
use wasip2::sockets::{instance_network, ip_name_lookup};

/// It keeps nothing in linear memory, so it is the host's stack that grows.
#[inline(never)]
fn recurse(depth: usize) -> usize {
    if depth == 0 { 0 } else { recurse(depth - 1).rotate_left(1) ^ depth }
}

/// Keeps what `take` gives, and says how many it got before an error.
fn hoard<T, E: std::fmt::Debug>(amount: usize, mut take: impl FnMut() -> Result<T, E>) {
    let mut kept = Vec::new();
    let refusal = (0..amount).try_for_each(|_| take().map(|one| kept.push(one)));
    println!("{} {refusal:?}", kept.len());
    kept.pop();
    println!("after giving one back: {}", take().is_ok());
}

/// Sends a request with a body, and gives the response's status.
fn post(authority: String) -> Result<u16, ErrorCode> {
    let request = OutgoingRequest::new(Fields::new());
    request.set_method(&Method::Post).and(request.set_scheme(Some(&Scheme::Http))).unwrap();
    request.set_authority(Some(&authority)).and(request.set_path_with_query(Some("/"))).unwrap();
    let body = request.body().unwrap();
    body.write().unwrap().write_all(&[b'x'; 100_000]).unwrap();
    OutgoingBody::finish(body, None)?;
    let response = outgoing_handler::handle(request, None)?;
    response.subscribe().block();
    Ok(response.get().unwrap().unwrap()?.status())
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let amount: usize = args[2].parse().unwrap();
    let root = || preopens::get_directories().remove(0).0;
    println!("trying");
    match &*args[1] {
        "spin" => (0..amount).for_each(|_| (0..1_000_000).for_each(|step| _ = black_box(step))),
        "sleep" => std::thread::sleep(Duration::from_millis(amount as u64)),
        "allocate" => drop(black_box(vec![1u8; amount])),
        "survive" => println!("{}", black_box(Vec::<u8>::new()).try_reserve(amount).is_ok()),
        "recurse" => _ = black_box(recurse(amount)),
        "panic" => assert_eq!(amount, 0),
        "print" => std::io::stdout().write_all(&vec![b'x'; amount]).unwrap(),
        "complain" => std::io::stderr().write_all(&vec![b'x'; amount]).unwrap(),
        "random" => drop(wasip2::random::random::get_random_bytes(amount as u64)),
        "timers" => hoard(amount, || Ok::<_, ()>(monotonic_clock::subscribe_duration(1))),
        "open" => hoard(amount, || std::fs::File::open("/plain.txt").map_err(|error| error.kind())),
        "listings" => {
            let root = root();
            hoard(amount, || root.read_directory());
        }
        "read" => {
            let file = root().open_at(PathFlags::empty(), "large", OpenFlags::empty(), DescriptorFlags::READ);
            let file = file.unwrap();
            let (direct, stream) = (file.read(u64::MAX, 0).unwrap().0, file.read_via_stream(0).unwrap());
            println!("{} {}", direct.len(), stream.blocking_read(u64::MAX).unwrap().len());
            println!("{:?}", file.read(1, u64::MAX).unwrap());
        }
        "request" => println!("{}", transom_guest::read("x".repeat(amount)).text().unwrap_err().kind()),
        "search" => (0..amount).for_each(|_| _ = transom_guest::grep("plain").files()),
        "page" => {
            let lines = transom_guest::grep("x").stream().map(Result::unwrap);
            println!("{}", lines.map(|line| line.text.len()).sum::<usize>());
        }
        "environment" => println!("{:?}", std::env::vars().collect::<Vec<_>>()),
        "echo" => {
            let mut input = String::new();
            std::io::stdin().read_to_string(&mut input).unwrap();
            println!("{input}");
        }
        "tcp" => println!("{:?}", TcpStream::connect(("127.0.0.1", amount as u16)).map_err(|e| e.kind())),
        "udp" => {
            let send = |socket: UdpSocket| socket.send_to(b"out", ("127.0.0.1", amount as u16));
            println!("{:?}", UdpSocket::bind("127.0.0.1:0").and_then(send).map_err(|error| error.kind()));
        }
        "resolve" => {
            let found = ip_name_lookup::resolve_addresses(&instance_network::instance_network(), "127.0.0.1");
            println!("{:?}", found.map(drop).map_err(|code| code.name()));
        }
        "http" => println!("{:?}", post(format!("127.0.0.1:{amount}"))),
        "http-parts" => {
            let (request, long) = (OutgoingRequest::new(Fields::new()), "x".repeat(amount));
            let method = request.set_method(&Method::Other(long.clone()));
            let path = request.set_path_with_query(Some(&format!("/{long}")));
            println!("{:?}", [method, path, request.set_authority(Some(&long))].map(|set| set.is_ok()));
        }
        "http-headers" => Fields::new().append("name", &vec![b'x'; amount]).unwrap(),
        "http-clones" | "http-lists" | "http-requests" | "http-dropped" | "http-small" => {
            let count = if args[1] == "http-small" { 3 } else { 100 };
            let headers: Vec<_> = (0..count).map(|number| (format!("h{number}"), vec![b'x'])).collect();
            let first = Fields::from_list(&headers).unwrap();
            for _ in 0..amount {
                match &*args[1] {
                    "http-clones" => forget(first.clone()),
                    "http-lists" => forget(Fields::from_list(&headers)),
                    "http-dropped" => drop(first.clone()),
                    _ => forget(OutgoingRequest::new(first.clone())),
                }
            }
        }
        "http-paths" => (0..amount).for_each(|_| {
            let request = OutgoingRequest::new(Fields::new());
            request.set_path_with_query(Some(&"/".repeat(2000))).unwrap();
            forget(request);
        }),
        "http-bodies" => (0..amount).for_each(|_| forget(OutgoingRequest::new(Fields::new()).body())),
        "http-edits" => {
            let fields = Fields::from_list(&["a", "b", "c"].map(|name| (name.into(), vec![b'1']))).unwrap();
            fields.set("a", &[b"2".into(), b"3".into()]).and(fields.delete("b")).unwrap();
            let request = OutgoingRequest::new(fields);
            let refused = request.headers().delete("a").unwrap_err();
            OutgoingBody::finish(request.body().unwrap(), Some(Fields::new())).unwrap();
            for (name, value) in request.headers().entries() {
                print!("{name}={} ", String::from_utf8_lossy(&value));
            }
            println!("{refused:?}");
        }
        other => unreachable!("{other}"),
    }
    println!("done");
}
