//! Reading a request from JSON as models write it.
//!
//! Models make small mistakes whose meaning is plain, such as a number in quotes. This is a serde
//! deserializer over a parsed value that accepts those, so that request types need no attributes
//! for them. It also notes which field it is reading, so that an error can name it.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde_json::{Map, Value};

use crate::Error;

/// Fields for which the empty string is a value. Models fill in the others with it.
const MAY_BE_EMPTY: [&str; 3] = ["pattern", "path", "code"];
const GIVEN_TWICE: &str = "it is given twice, under two names";

/// Reads a request's fields, and accepts these mistakes: `null` or `""` for an absent field, a number
/// or a boolean in a string, one item for a list of them, and a record's first field for the record.
pub fn from_json<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, Error> {
    T::deserialize(Lenient { field: None, value: fields.into() }).map_err(|FieldError { field, why }| {
        Error::invalid_request(
            format!("{:.100}", field.as_deref().unwrap_or("request")),
            format!("{why:.600}"),
        )
    })
}

/// Puts a list in `path` under `paths`, where [`Grep`](crate::Grep) keeps it. As for `ls`, an empty one is
/// the root.
pub(crate) fn respell_grep(fields: &mut Map<String, Value>) -> Result<(), Error> {
    // Rows always have line numbers.
    fields.remove("-n");
    let Some(list) = list_of_paths(fields) else { return Ok(()) };
    fields.remove("path");
    if list.is_empty() { Ok(()) } else { put(fields, "paths", list.into()) }
}

pub(crate) fn respell_outline(fields: &mut Map<String, Value>) {
    if let Some(list) = list_of_paths(fields) {
        fields.insert("path".into(), list.into());
    }
}

fn list_of_paths(fields: &Map<String, Value>) -> Option<Vec<Value>> {
    match fields.get("path")? {
        Value::Array(list) => Some(list.clone()),
        // Some clients send a list as its JSON text where a string would also do.
        Value::String(text) if text.starts_with("[\"") => serde_json::from_str(text).ok(),
        _ => None,
    }
}

/// Takes `file_path` and `offset` as other tools name them, and puts a negative line under `tail`.
pub(crate) fn respell_read(fields: &mut Map<String, Value>) -> Result<(), Error> {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    if let Some(path) = fields.remove("file_path").filter(|path| !is_blank(path)) {
        put(fields, "path", path)?;
    }
    // Whether offsets count from 0 or from 1, both of those are meant as the start.
    let is_start = |line: &Value| is_blank(line) || matches!(number(line), Some(0.0 | 1.0));
    if let Some(line) = fields.remove("offset").filter(|line| !is_start(line)) {
        fields.retain(|name, line| name != "line" || !is_start(line));
        put(fields, "line", line)?;
    }
    if let Some(line) = fields.get("line").and_then(number).filter(|line| *line < 0.0 && line.fract() == 0.0)
    {
        fields.remove("line");
        put(fields, "tail", (-line).into())?;
    }
    Ok(())
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// Sets a field that the request gave under another name.
fn put(fields: &mut Map<String, Value>, name: &str, value: Value) -> Result<(), Error> {
    match fields.insert(name.into(), value.clone()) {
        Some(own) if !is_blank(&own) && own != value => Err(Error::invalid_request(name, GIVEN_TWICE)),
        _ => Ok(()),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{why}")]
struct FieldError {
    field: Option<String>,
    why: String,
}

impl de::Error for FieldError {
    fn custom<T: std::fmt::Display>(why: T) -> Self {
        Self { field: None, why: why.to_string() }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        let known: Vec<_> = known.iter().copied().filter(|name| !name.starts_with('-')).collect();
        Self { field: Some(field.into()), why: format!("there is no such field; use {}", known.join(", ")) }
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self { field: Some(field.into()), why: GIVEN_TWICE.into() }
    }

    fn missing_field(field: &'static str) -> Self {
        Self { field: Some(field.into()), why: "it is missing".into() }
    }
}

struct Lenient {
    field: Option<String>,
    value: Value,
}

impl Lenient {
    /// Runs `read`, and names this field in an error that names none.
    fn within_field<T, E: Into<FieldError>>(
        self,
        read: impl FnOnce(Value) -> Result<T, E>,
    ) -> Result<T, FieldError> {
        read(self.value)
            .map_err(Into::into)
            .map_err(|error| FieldError { field: error.field.or(self.field), ..error })
    }

    fn whole_number<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, FieldError> {
        self.unquote();
        self.within_field(|value| {
            let from_float = || value.as_f64().filter(|n| n.fract() == 0.0 && *n >= 0.0).map(|n| n as u64);
            match value.as_u64().or_else(from_float) {
                Some(number) => visitor.visit_u64(number),
                None => {
                    Err(<FieldError as de::Error>::custom(format!("{value} is not a whole number from 0")))
                }
            }
        })
    }

    fn unquote(&mut self) {
        if let Some(inner) = self.value.as_str().and_then(|text| text.to_ascii_lowercase().parse().ok()) {
            self.value = inner;
        }
    }
}

impl From<serde_json::Error> for FieldError {
    fn from(error: serde_json::Error) -> Self {
        de::Error::custom(error)
    }
}

impl IntoDeserializer<'_, FieldError> for Lenient {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Names = &'static [&'static str];

impl<'de> de::Deserializer<'de> for Lenient {
    type Error = FieldError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        self.within_field(|value| value.deserialize_any(visitor))
    }

    fn deserialize_bool<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, FieldError> {
        self.unquote();
        self.deserialize_any(visitor)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        self.whole_number(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        self.whole_number(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, FieldError> {
        self.within_field(|value| value.deserialize_enum(name, variants, visitor))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, FieldError> {
        self.within_field(|value| {
            let items = if let Value::Array(items) = value { items } else { vec![value] };
            visitor.visit_seq(SeqDeserializer::<_, FieldError>::new(
                items.into_iter().map(|value| Self { field: None, value }),
            ))
        })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: Names,
        visitor: V,
    ) -> Result<V::Value, FieldError> {
        self.within_field(|value| {
            let fields = match value {
                Value::Object(fields) => fields,
                first => Map::from_iter([(known[0].into(), first)]),
            };
            let is_absent = |name: &str, value: &Value| {
                known.contains(&name) && (value.is_null() || (value == "" && !MAY_BE_EMPTY.contains(&name)))
            };
            let given = fields.into_iter().filter(|(name, value)| !is_absent(name, value));
            let given = given.map(|(name, value)| (name.clone(), Self { field: Some(name), value }));
            visitor.visit_map(MapDeserializer::<_, FieldError>::new(given))
        })
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map identifier ignored_any
    }
}
