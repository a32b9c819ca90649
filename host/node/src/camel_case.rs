//! JSON whose keys are in camel case, so that no result's fields are listed here again.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Every key must be a field's name. A map of the user's own keys would be changed.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    let mut json = Vec::new();
    let mut serializer = Serializer::with_formatter(&mut json, CamelCase { is_in_key: false });
    value.serialize(&mut serializer).expect("a result has a JSON form");
    String::from_utf8(json).expect("JSON is UTF-8")
}

/// `entry_kind` is `entryKind`.
pub(crate) fn name(snake_case: &str) -> String {
    let mut name = Vec::new();
    _ = write_name(&mut name, snake_case);
    String::from_utf8_lossy(&name).into()
}

fn write_name<W: Write + ?Sized>(to: &mut W, snake_case: &str) -> io::Result<()> {
    let mut words = snake_case.as_bytes().split(|byte| *byte == b'_');
    to.write_all(words.next().unwrap_or_default())?;
    words.filter_map(<[u8]>::split_first).try_for_each(|(first, rest)| {
        to.write_all(&[first.to_ascii_uppercase()]).and_then(|()| to.write_all(rest))
    })
}

struct CamelCase {
    is_in_key: bool,
}

impl Formatter for CamelCase {
    fn begin_object_key<W: Write + ?Sized>(&mut self, to: &mut W, is_first: bool) -> io::Result<()> {
        self.is_in_key = true;
        if is_first { Ok(()) } else { to.write_all(b",") }
    }

    fn end_object_key<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.is_in_key = false;
        Ok(())
    }

    fn write_string_fragment<W: Write + ?Sized>(&mut self, to: &mut W, text: &str) -> io::Result<()> {
        if self.is_in_key { write_name(to, text) } else { to.write_all(text.as_bytes()) }
    }
}
