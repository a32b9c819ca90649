//! Reads a script's options, and refuses what is of the wrong type or has no meaning.
//!
//! A query names each option once, where it reads it. The names that it has asked for are the ones
//! that exist, so any other is reported together with that list. `null` counts as absent.

use rquickjs::{Ctx, Error, Object, Result, Value};

use crate::bindings::transom::fs::types::Paging;
use crate::runtime::throw;

const MAX_SAFE_INTEGER: f64 = ((1_u64 << 53) - 1) as f64;

pub(super) struct Options<'js> {
    ctx: Ctx<'js>,
    given: Option<Object<'js>>,
    known: Vec<&'static str>,
}

/// The error for a `field` whose `value` is not what it `needs` to be.
pub(super) fn invalid(field: &str, needs: &str, value: Value) -> Error {
    throw(&value.ctx().clone(), "invalid", (field, needs, value))
}

pub(super) fn text(field: &str, value: Value) -> Result<String> {
    let text = value.as_string().and_then(|text| text.to_string().ok());
    text.ok_or_else(|| invalid(field, "a string of whole characters", value))
}

impl<'js> Options<'js> {
    /// What `build` makes of the `given` options, provided that it asked for each of them.
    pub(super) fn read<T>(given: Value<'js>, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let is_object = given.is_object() && !given.is_array() && !given.is_function();
        if !is_object && !given.type_of().is_void() {
            return Err(invalid("options", "an object", given));
        }
        let mut options = Self { ctx: given.ctx().clone(), given: given.into_object(), known: Vec::new() };
        let built = build(&mut options)?;
        for field in options.given.iter().flat_map(Object::keys::<String>) {
            let field = field?;
            if !options.known.contains(&field.as_str()) {
                return Err(throw(&options.ctx, "unknownOption", (field, options.known)));
            }
        }
        Ok(built)
    }

    pub(super) fn get(&mut self, field: &'static str) -> Result<Value<'js>> {
        self.known.push(field);
        self.given
            .as_ref()
            .map_or_else(|| Ok(Value::new_undefined(self.ctx.clone())), |given| given.get(field))
    }

    fn present(&mut self, field: &'static str) -> Result<Option<Value<'js>>> {
        Ok(Some(self.get(field)?).filter(|value| !value.type_of().is_void()))
    }

    pub(super) fn flag(&mut self, field: &'static str) -> Result<Option<bool>> {
        let flag = |value: Value| value.as_bool().ok_or_else(|| invalid(field, "true or false", value));
        self.present(field)?.map(flag).transpose()
    }

    pub(super) fn text(&mut self, field: &'static str) -> Result<Option<String>> {
        self.present(field)?.map(|value| text(field, value)).transpose()
    }

    /// One string, or an array of them.
    pub(super) fn texts(&mut self, field: &'static str) -> Result<Vec<String>> {
        self.given_texts(field).map(Option::unwrap_or_default)
    }

    /// As [`Self::texts`], where an empty array is not the same as none.
    pub(super) fn given_texts(&mut self, field: &'static str) -> Result<Option<Vec<String>>> {
        let texts = |value: Value| match value.try_into_array() {
            Ok(array) => array.iter().map(|item| text(field, item?)).collect(),
            Err(one) => Ok(vec![text(field, one)?]),
        };
        self.present(field)?.map(texts).transpose()
    }

    /// A line's number, which counts from the end if it is negative.
    pub(super) fn line(&mut self, field: &'static str, may_be_zero: bool) -> Result<Option<i64>> {
        let whole = |value: Value| match value.as_number() {
            Some(number) if number.floor() == number && (may_be_zero || number != 0.0) => Ok(number as i64),
            _ => Err(invalid(field, "a whole number from 1, or a negative one to count from the end", value)),
        };
        self.present(field)?.map(whole).transpose()
    }

    /// A whole number. One that is too large, `Infinity` among them, is taken as the largest there is.
    pub(super) fn large(&mut self, field: &'static str) -> Result<Option<u64>> {
        let whole = |value: Value| match value.as_number() {
            Some(number) if number >= 0.0 && number.floor() == number => {
                Ok(number.min(MAX_SAFE_INTEGER) as u64)
            }
            _ => Err(invalid(field, "a whole number that is not negative", value)),
        };
        self.present(field)?.map(whole).transpose()
    }

    pub(super) fn small(&mut self, field: &'static str) -> Result<Option<u32>> {
        Ok(self.large(field)?.map(|number| number.try_into().unwrap_or(u32::MAX)))
    }

    /// One of `cases`, whose words may also be joined by `-`, or in camelCase.
    pub(super) fn one_of<T: Copy>(&mut self, field: &'static str, cases: &[(&str, T)]) -> Result<Option<T>> {
        let Some(value) = self.present(field)? else { return Ok(None) };
        let spelled = value.as_string().and_then(|text| text.to_string().ok()).map(|text| snake_case(&text));
        if let Some(&(_, case)) = cases.iter().find(|(name, _)| spelled.as_deref() == Some(name)) {
            return Ok(Some(case));
        }
        let names: Vec<_> = cases.iter().map(|(name, _)| *name).collect();
        Err(invalid(field, &format!("one of {}", names.join(", ")), value))
    }

    /// The first page's place. Unlike a tool, a script has no limit unless it asks for one.
    pub(super) fn paging(&mut self) -> Result<Paging> {
        let limit = self.large("limit")?.or(Some(0));
        Ok(Paging { limit, offset: self.large("offset")?.unwrap_or(0), cursor: None })
    }
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        match letter {
            '-' => snake.push('_'),
            'A'..='Z' => snake.extend(['_', letter.to_ascii_lowercase()]),
            _ => snake.push(letter),
        }
    }
    snake
}
