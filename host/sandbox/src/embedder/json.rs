//! JSON as it crosses into a guest and back.
//!
//! It stays text the whole way, so that an integer of any size keeps its digits, and nobody pays to
//! parse a value that they only pass on.

use std::fmt;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::limits::JSON_DEPTH;

/// One JSON value, as checked text on one line.
///
/// ```
/// let json: transom::Json = "[1, 123456789012345678901234567890]".parse()?;
/// assert_eq!(json.parse::<[u128; 2]>()?[1], 123456789012345678901234567890);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    /// The JSON form of `value`.
    pub fn of(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        to_raw_value(value).and_then(Self::on_one_line)
    }

    /// Checks `text`, and copies it only if it has line breaks or surrounding space.
    pub fn from_string(text: String) -> serde_json::Result<Self> {
        RawValue::from_string(text).and_then(Self::on_one_line)
    }

    /// Also bounds the depth, since the embedder's parser may recurse.
    pub(super) fn from_guest(text: String) -> serde_json::Result<Self> {
        if text.len() > JSON_DEPTH && is_too_deep(&text) {
            return Err(Error::custom(format!("it is nested more than {JSON_DEPTH} deep")));
        }
        Self::from_string(text)
    }

    /// A line break can only be white space here. It goes, so that a guest's value cannot add a line
    /// to a protocol or a log.
    fn on_one_line(raw: Box<RawValue>) -> serde_json::Result<Self> {
        match raw.get().contains('\n') || raw.get().contains('\r') {
            true => RawValue::from_string(raw.get().replace(['\n', '\r'], "")).map(Self),
            false => Ok(Self(raw)),
        }
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// Reads it as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }
}

fn is_too_deep(json: &str) -> bool {
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string && depth == JSON_DEPTH => return true,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

impl FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        Self::from_string(text.into())
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::on_one_line(Box::deserialize(from)?).map_err(Error::custom)
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Self::of(&value).expect("a `Value` has a JSON form")
    }
}

impl From<Json> for String {
    fn from(json: Json) -> Self {
        Box::<str>::from(json.0).into()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Compares the text, so spacing and the order of keys count.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Json {}
