//! Requests from JSON, as models write it.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde_json::{Map, Value};

use crate::{Error, Request};

impl Request {
    /// The request that `op` names (`glob`, `grep`, `ls` or `read`), from its other fields.
    pub fn from_json(op: &str, mut fields: Map<String, Value>) -> Result<Self, Error> {
        let required = |name: &str| match fields.get(name) {
            None | Some(Value::Null) => Err(Error::invalid_request(name, format!("`{op}` needs it"))),
            Some(_) => Ok(()),
        };
        Ok(match op {
            "glob" => required("pattern").and_then(|()| from_json(fields)).map(Self::Glob)?,
            "grep" => {
                required("pattern")?;
                // Rows always have line numbers.
                fields.remove("-n");
                Self::Grep(from_json(fields)?)
            }
            "ls" => Self::List(from_json(fields)?),
            "read" => required("path").and_then(|()| from_json(fields)).map(Self::Read)?,
            _ => return Err(Error::invalid_request("op", format!("`{op:.40}` is not an operation"))),
        })
    }
}

/// Fields for which the empty string is a value. Models fill in the others with it.
const MAY_BE_EMPTY: [&str; 3] = ["pattern", "path", "code"];

/// Reads a request's fields, and lets harmless slips by: `null` or `""` for an absent field, a number
/// or a boolean in a string, one item for a list of them, and a record's first field for the record.
#[doc(hidden)]
pub fn from_json<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, Error> {
    T::deserialize(Lenient { field: None, value: fields.into() }).map_err(|Slip { field, why }| {
        Error::invalid_request(
            format!("{:.100}", field.as_deref().unwrap_or("request")),
            format!("{why:.600}"),
        )
    })
}

#[derive(Debug, thiserror::Error)]
#[error("{why}")]
struct Slip {
    field: Option<String>,
    why: String,
}

impl de::Error for Slip {
    fn custom<T: std::fmt::Display>(why: T) -> Self {
        Self { field: None, why: why.to_string() }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        let known: Vec<_> = known.iter().copied().filter(|name| !name.starts_with('-')).collect();
        Self { field: Some(field.into()), why: format!("there is no such field; use {}", known.join(", ")) }
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self { field: Some(field.into()), why: "it is given twice, under two names".into() }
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
    /// Runs `read`, and blames this field for an error that names none.
    fn blame<T, E: Into<Slip>>(self, read: impl FnOnce(Value) -> Result<T, E>) -> Result<T, Slip> {
        read(self.value).map_err(Into::into).map_err(|slip| Slip { field: slip.field.or(self.field), ..slip })
    }

    fn whole_number<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Slip> {
        self.unquote();
        self.blame(|value| {
            let from_float = || value.as_f64().filter(|n| n.fract() == 0.0 && *n >= 0.0).map(|n| n as u64);
            match value.as_u64().or_else(from_float) {
                Some(number) => visitor.visit_u64(number),
                None => Err(<Slip as de::Error>::custom(format!("{value} is not a whole number from 0"))),
            }
        })
    }

    fn unquote(&mut self) {
        if let Some(inner) = self.value.as_str().and_then(|text| text.to_ascii_lowercase().parse().ok()) {
            self.value = inner;
        }
    }
}

impl From<serde_json::Error> for Slip {
    fn from(error: serde_json::Error) -> Self {
        de::Error::custom(error)
    }
}

impl IntoDeserializer<'_, Slip> for Lenient {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

type Names = &'static [&'static str];

impl<'de> de::Deserializer<'de> for Lenient {
    type Error = Slip;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Slip> {
        self.blame(|value| value.deserialize_any(visitor))
    }

    fn deserialize_bool<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Slip> {
        self.unquote();
        self.deserialize_any(visitor)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Slip> {
        self.whole_number(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Slip> {
        self.whole_number(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Slip> {
        visitor.visit_some(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Slip> {
        self.blame(|value| value.deserialize_enum(name, variants, visitor))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Slip> {
        self.blame(|value| {
            let items = if let Value::Array(items) = value { items } else { vec![value] };
            visitor.visit_seq(SeqDeserializer::<_, Slip>::new(
                items.into_iter().map(|value| Self { field: None, value }),
            ))
        })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: Names,
        visitor: V,
    ) -> Result<V::Value, Slip> {
        self.blame(|value| {
            let fields = match value {
                Value::Object(fields) => fields,
                first => Map::from_iter([(known[0].into(), first)]),
            };
            let is_absent = |name: &str, value: &Value| {
                known.contains(&name) && (value.is_null() || (value == "" && !MAY_BE_EMPTY.contains(&name)))
            };
            let given = fields.into_iter().filter(|(name, value)| !is_absent(name, value));
            let given = given.map(|(name, value)| (name.clone(), Self { field: Some(name), value }));
            visitor.visit_map(MapDeserializer::<_, Slip>::new(given))
        })
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map identifier ignored_any
    }
}
