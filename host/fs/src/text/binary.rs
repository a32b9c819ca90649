//! Tells a binary file from text, says what it is, and how a caller can get at what it holds.
//!
//! Only the file's first bytes are compared with signatures, which are the `infer` crate's and a few of data
//! formats that it lacks. Nothing is parsed. The advice is in Python, and names only what the built-in
//! interpreter has.

use infer::MatcherType;

use super::ReadAt;
use super::reader::BINARY_SNIFF;
use crate::Error;

const AS_BYTES: &str = "open(path, 'rb').read()";

/// The signatures that `infer` lacks, each with a name and a way in.
const SIGNATURES: [(&[u8], &str, &str); 6] = [
    (b"PAR1", "a Parquet file", AS_BYTES),
    (b"ARROW1", "an Arrow file", AS_BYTES),
    (b"\x93NUMPY", "a NumPy array", AS_BYTES),
    (b"\x89HDF\r\n", "an HDF5 file", AS_BYTES),
    (b"\xff\xfe\0\0", "UTF-32 text", "open(path, encoding='utf-32').read()"),
    (b"\0\0\xfe\xff", "UTF-32 text", "open(path, encoding='utf-32').read()"),
];

/// Whether a file whose text starts with `head` is binary. A PDF or a small compressed file need not hold a NUL.
#[inline]
pub(super) fn is_binary(head: &[u8]) -> bool {
    let is_known = match head {
        [b'%', b'P', b'D', b'F', b'-', b'1' | b'2', b'.', ..] => true,
        [b'B', b'Z', b'h', b'1'..=b'9', block @ ..] => block.starts_with(b"1AY&SY"),
        // gzip and zstd.
        [0x1f, 0x8b, 0x08, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => true,
        _ => false,
    };
    is_known || memchr::memchr(0, head).is_some()
}

/// The error for a binary file that a request named.
pub(crate) fn not_text(file: &dyn ReadAt, path: &str) -> Error {
    let mut head = vec![0; BINARY_SNIFF];
    match file.read_at(&mut head, 0) {
        Ok(count) => head.truncate(count),
        Err(fault) => return fault.at(path),
    }
    let in_script = |name: &str, way_in: &str| format!("{name}; in a Python script, use {way_in}");
    let known = infer::get(&head).filter(|known| known.matcher_type() != MatcherType::Text);
    let description = match SIGNATURES.iter().find(|(start, ..)| head.starts_with(start)) {
        Some((_, name, way_in)) => in_script(name, way_in),
        None if let Some(known) = known => {
            let (name, way_in) = describe(known);
            in_script(&name, way_in)
        }
        None if let Some(label) = utf16_label(&head) => {
            format!("binary, or UTF-16 with no byte-order mark; for that, give the encoding {label}")
        }
        None if is_text_but_for_nuls(&head) => {
            "binary, or text with NUL bytes in it; to read it as text, give the encoding utf-8".into()
        }
        None => in_script("binary", AS_BYTES),
    };
    Error::NotText { path: path.into(), media_type: known.map(|known| known.mime_type()), description }
}

fn describe(known: infer::Type) -> (String, &'static str) {
    let (name, way_in) = match known.extension() {
        "sqlite" => ("an SQLite database", "sqlite3.connect(path)"),
        "tar" => ("a tar archive", "tarfile.open(path)"),
        "gz" => ("compressed with gzip", "gzip.open(path), or tarfile.open(path) for an archive"),
        "zip" => ("a zip archive", "zipfile.ZipFile(path)"),
        // Its first bytes are the same for all of these.
        "doc" => ("an OLE file, such as an old Office document (.doc, .xls or .ppt)", AS_BYTES),
        "wav" => ("WAV audio", "wave.open(path)"),
        extension => {
            let class = match known.matcher_type() {
                MatcherType::App => "program",
                MatcherType::Audio => "audio",
                MatcherType::Book | MatcherType::Doc => "document",
                MatcherType::Font => "font",
                MatcherType::Image => "image",
                MatcherType::Video => "video",
                _ => "file",
            };
            let is_zip = ["docx", "xlsx", "pptx", "odt", "ods", "odp", "epub"].contains(&extension);
            let name = format!("a binary {} {class}", extension.to_uppercase());
            return (name, if is_zip { "zipfile.ZipFile(path)" } else { AS_BYTES });
        }
    };
    (name.into(), way_in)
}

fn is_printable(character: char) -> bool {
    !character.is_control() || character.is_ascii_whitespace() || character == '\x1b'
}

/// The byte order in which `head` is printable UTF-16, if it is. The NULs are then the high bytes of ASCII,
/// and fall mostly on one side.
fn utf16_label(head: &[u8]) -> Option<&'static str> {
    let (pairs, []) = head.as_chunks::<2>() else { return None };
    let nuls_at = |side: usize| pairs.iter().filter(|pair| pair[side] == 0).count();
    let (label, unit): (_, fn([u8; 2]) -> u16) = match nuls_at(0) > nuls_at(1) {
        true => ("utf-16be", u16::from_be_bytes),
        false => ("utf-16le", u16::from_le_bytes),
    };
    let text: Vec<_> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    // The last character may have been cut in two.
    let whole = &text[..text.len() - usize::from(head.len() == BINARY_SNIFF)];
    let is_text = whole.iter().all(|character| character.as_ref().is_ok_and(|&found| is_printable(found)));
    // A stray NUL among 8-bit text would pass too, as Chinese, but that has line ends of one byte.
    let has_narrow_line_ends = head.contains(&b'\n') && !text.contains(&Ok('\n'));
    (is_text && !has_narrow_line_ends).then_some(label)
}

/// Whether `head` is like a log that a crash left a hole in. A few other bytes may be damaged too.
fn is_text_but_for_nuls(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head).replace('\0', "");
    let odd = text.chars().filter(|&found| !is_printable(found) || found == char::REPLACEMENT_CHARACTER);
    odd.count() * 50 <= text.len()
}
