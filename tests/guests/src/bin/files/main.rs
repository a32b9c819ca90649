//! Uses the file system as each line of its input says, `COMMAND PATH`, and answers in one line.
//! It is built both for WASI 0.2 and for preview 1.

#[cfg_attr(target_env = "p1", path = "raw_preview1.rs")]
mod raw;

use std::fs::{self, File, OpenOptions, ReadDir};
use std::io::{self, Read, Write};

/// What stays open from one line to the next.
#[derive(Default)]
struct Held {
    file: Option<File>,
    listing: Option<ReadDir>,
}

fn main() {
    let mut held = Held::default();
    for line in io::stdin().lines().map(Result::unwrap) {
        let (command, path) = line.split_once(' ').unwrap_or((&line, ""));
        let answer = match command {
            "raw-stat" => raw::stat(path, true),
            "raw-lstat" => raw::stat(path, false),
            "raw-writes" => raw::writes(path).join(" "),
            _ => answer(command, path, &mut held).unwrap_or_else(|error| format!("{:?}", error.kind())),
        };
        println!("{}", answer.replace('\n', "\\n"));
    }
}

fn answer(command: &str, path: &str, held: &mut Held) -> io::Result<String> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(match command {
        "read" => text(&fs::read(path)?),
        "list" => names(fs::read_dir(path)?)?,
        "link" => fs::read_link(path)?.display().to_string(),
        "real" => fs::canonicalize(path)?.display().to_string(),
        "tree" => serde_json::Value::from(tree(path)?).to_string(),
        "writes" => format!("{:?}", writes(path).map(|done| done.map_err(|error| error.kind()))),
        "hold" => {
            *held = Held { file: File::open(path).ok(), listing: fs::read_dir(path).ok() };
            "held".into()
        }
        "next-byte" => {
            let mut byte = [0];
            held.file.as_ref().unwrap().read_exact(&mut byte).map(|()| text(&byte))?
        }
        "size" => held.file.as_ref().unwrap().metadata()?.len().to_string(),
        "next-name" => names(held.listing.as_mut().unwrap().take(1))?,
        "other-names" => names(held.listing.take().unwrap())?,
        "name-after-signal" => {
            println!("paused");
            names(held.listing.as_mut().unwrap().take(1))?
        }
        "pause" => {
            println!("paused");
            std::thread::sleep(std::time::Duration::from_millis(2));
            "resumed".into()
        }
        other => unreachable!("{other}"),
    })
}

fn names(listing: impl Iterator<Item = io::Result<fs::DirEntry>>) -> io::Result<String> {
    let names = listing.map(|entry| Ok(entry?.file_name().display().to_string()));
    Ok(names.collect::<io::Result<Vec<_>>>()?.join(" "))
}

/// Everything under `dir`, in path order, with the fields that `ls` has.
fn tree(dir: &str) -> io::Result<Vec<serde_json::Value>> {
    let mut rows = Vec::new();
    for entry in fs::read_dir(format!("/{dir}"))? {
        let entry = entry?;
        let (kind, metadata) = (entry.file_type()?, entry.metadata()?);
        let path = entry.path().display().to_string().trim_start_matches('/').to_string();
        let kinds = [(kind.is_file(), "file"), (kind.is_dir(), "dir"), (kind.is_symlink(), "symlink")];
        let name = kinds.iter().find(|(is, _)| *is).map_or("other", |(_, name)| name);
        let modified =
            metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        rows.push(serde_json::json!({ "path": path, "kind": name, "size": metadata.len(),
            "modified_ms": modified.unwrap_or_default().as_millis() as u64, "target": fs::read_link(entry.path()).ok() }));
        if kind.is_dir() {
            rows.extend(tree(&path).unwrap_or_default());
        }
    }
    Ok(rows)
}

fn writes(path: &str) -> [io::Result<()>; 10] {
    [
        fs::write(path, "x"),
        OpenOptions::new().write(true).open(path).and_then(|mut file| file.write_all(b"x")),
        OpenOptions::new().append(true).open(path).and_then(|mut file| file.write_all(b"x")),
        File::create_new(path).map(drop),
        fs::create_dir(path),
        fs::remove_file(path),
        fs::remove_dir(path),
        fs::rename(path, "moved"),
        fs::rename("plain.txt", path),
        fs::hard_link(path, "linked"),
    ]
}
