//! Recognises a private key by how its file starts, whatever the file is called.
//!
//! Only the start counts, so source code and documentation that mention a key stay readable.

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

/// How much of a file is looked at. It leaves room for a chain of certificates before the key.
pub(in crate::view) const KEY_HEAD_BYTES: usize = 16 << 10;
pub(in crate::view) const KEY_DENIAL: &str =
    "it is a private key, and those are denied unless the operator allows them";

/// First lines that are part of a key: PuTTY's, age's, minisign's, signify's and OpenSSL's text form.
const KEY_STARTS: [&str; 7] = [
    "PuTTY-User-Key-File-",
    "AGE-SECRET-KEY-1",
    "untrusted comment: minisign encrypted secret key",
    "untrusted comment: signify secret key",
    "SSH PRIVATE KEY FILE FORMAT",
    "Private-Key: (",
    "RSA Private-Key: (",
];
/// First lines that tools write before a key: another PEM block, and OpenSSL's attributes and text form.
const PREAMBLES: [&str; 5] = ["-----BEGIN ", "Bag Attributes", "Key Attributes", "subject=", "Certificate:"];

/// `head` is the first [`KEY_HEAD_BYTES`] of a file, or all of a shorter one.
#[inline]
pub(in crate::view) fn starts_as_private_key(head: &[u8]) -> bool {
    let start = after_comments(head);
    let begins = |text: &&str| start.first() == text.as_bytes().first() && start.starts_with(text.as_bytes());
    // Nearly every file ends the question here, with nothing decoded.
    let may_be_key = KEY_STARTS.iter().chain(&PREAMBLES).chain(&["---- BEGIN ", "{"]).any(begins)
        || encoding_rs::Encoding::for_bom(head).is_some();
    may_be_key && is_key(encoding_rs::UTF_8.decode(head).0.trim_start())
}

/// People and age put comment lines just before a key. With an empty line between, it is a document's heading.
#[inline]
fn after_comments(text: &[u8]) -> &[u8] {
    let mut rest = text.trim_ascii_start();
    while rest.starts_with(b"#") || rest.starts_with(b"//") {
        rest = memchr::memchr2(b'\n', b'\r', rest)
            .map_or(&[], |end| rest[end..].strip_prefix(b"\r\n").unwrap_or(&rest[end + 1..]));
    }
    rest
}

fn is_key(text: &str) -> bool {
    let text = &text[text.len() - after_comments(text.as_bytes()).len()..];
    if text.starts_with('{') {
        return ["service_account", "authorized_user", "PRIVATE KEY"].iter().any(|mark| text.contains(mark))
            && is_service_account(text);
    }
    let has_preamble = PREAMBLES.iter().any(|preamble| text.starts_with(preamble));
    text.split(['\n', '\r'])
        .take(if has_preamble { usize::MAX } else { 1 })
        .map(str::trim_start)
        .any(starts_key)
}

fn starts_key(line: &str) -> bool {
    let armoured = line.strip_prefix("-----BEGIN ").or_else(|| line.strip_prefix("---- BEGIN "));
    let label = armoured.and_then(|rest| rest.split('-').next());
    label.is_some_and(|label| label.contains("PRIVATE KEY"))
        || KEY_STARTS.iter().any(|start| line.starts_with(start))
}

/// Looks at the outermost object's members, as far as the text goes. Their order does not matter.
fn is_service_account(json: &str) -> bool {
    struct Members<'a>(&'a mut bool);

    impl<'de> Visitor<'de> for Members<'_> {
        type Value = ();

        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut members: M) -> Result<(), M::Error> {
            while let Some((name, value)) = members.next_entry::<String, Value>()? {
                *self.0 |= (name == "type" && (value == "service_account" || value == "authorized_user"))
                    || value.as_str().is_some_and(starts_key);
            }
            Ok(())
        }
    }

    let mut is_key = false;
    // The head may end in the middle of the object, so an error is expected.
    _ = serde_json::Deserializer::from_str(json).deserialize_map(Members(&mut is_key));
    is_key
}
