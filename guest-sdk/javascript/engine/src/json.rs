//! Writes a value as JSON for the embedder.
//!
//! It differs from `JSON.stringify` in three ways. A BigInt is an integer. What that would drop or mangle,
//! such as a `Map`, a function or `NaN`, is refused. And it stops at a limit, since a small value can hold
//! one array very often. As there, `toJSON` is obeyed, and `undefined` is left out of an object.

use rquickjs::function::This;
use rquickjs::{Atom, Coerced, Error, Object, Type, Value, qjs};

/// The host takes nothing that is nested deeper.
const DEEPEST: usize = 100;
/// QuickJS's class of ordinary objects, instances of a script's own classes included.
const ORDINARY_CLASS: qjs::JSClassID = 1;

pub(crate) enum Failure {
    /// It names what has no JSON form.
    Formless(&'static str),
    /// It is past the limit, or there is no memory for it.
    TooLarge,
    /// A getter or a `toJSON` threw.
    Thrown(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Thrown(error)
    }
}

/// The JSON of `value`, in at most `limit` bytes.
pub(crate) fn write(value: Value, limit: usize) -> Result<String, Failure> {
    let to_json = Atom::from_str(value.ctx().clone(), "toJSON")?;
    let mut writer = Writer { text: String::new(), limit, to_json };
    match writer.replaced(value)? {
        value if value.is_undefined() => Err(Failure::Formless("undefined")),
        value => writer.value(value, DEEPEST).map(|()| writer.text),
    }
}

fn is_ordinary(value: &Value) -> bool {
    // SAFETY: The value is alive for the call, which only reads its class.
    unsafe { qjs::JS_GetClassID(value.as_raw()) == ORDINARY_CLASS }
}

struct Writer<'js> {
    text: String,
    limit: usize,
    to_json: Atom<'js>,
}

impl<'js> Writer<'js> {
    fn push(&mut self, text: &str) -> Result<(), Failure> {
        if self.text.len() + text.len() > self.limit || self.text.try_reserve(text.len()).is_err() {
            return Err(Failure::TooLarge);
        }
        self.text.push_str(text);
        Ok(())
    }

    /// What the value's `toJSON` gives, if it has one.
    fn replaced(&self, value: Value<'js>) -> Result<Value<'js>, Error> {
        let Some(object) = value.as_object() else { return Ok(value) };
        match object.get::<_, Value>(self.to_json.clone())?.as_function() {
            Some(to_json) => to_json.call((This(value),)),
            None => Ok(value),
        }
    }

    fn value(&mut self, value: Value<'js>, depth: usize) -> Result<(), Failure> {
        match (value.type_of(), value.as_object()) {
            (Type::Undefined | Type::Null, _) => self.push("null"),
            (Type::Float, _) if !value.as_float().is_some_and(f64::is_finite) => {
                Err(Failure::Formless("a number that is not finite"))
            }
            (Type::Bool | Type::Int | Type::Float | Type::BigInt, _) => {
                self.push(&value.get::<Coerced<String>>()?)
            }
            (Type::String, _) => self.string(value.get()?),
            (_, Some(_)) if depth == 0 => {
                Err(Failure::Formless("a value that holds itself, or is nested over 100 deep,"))
            }
            (Type::Array, Some(array)) => self.array(array, depth - 1),
            (Type::Object, Some(object)) if is_ordinary(&value) => self.object(object, depth - 1),
            (Type::Function | Type::Constructor, _) => Err(Failure::Formless("a function")),
            (Type::Symbol, _) => Err(Failure::Formless("a symbol")),
            _ => Err(Failure::Formless("a built-in object such as a Map, an Error or a Promise")),
        }
    }

    fn string(&mut self, string: rquickjs::String<'js>) -> Result<(), Failure> {
        let bytes = string.to_cstring()?;
        let mut rest = str::from_utf8(bytes.as_bytes())
            .map_err(|_| Failure::Formless("a string with a lone surrogate"))?;
        self.push("\"")?;
        while let Some(at) = rest.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            self.push(&rest[..at])?;
            match rest.as_bytes()[at] {
                b'"' => self.push("\\\""),
                b'\\' => self.push("\\\\"),
                b'\n' => self.push("\\n"),
                b'\t' => self.push("\\t"),
                control => self.push(&format!("\\u{control:04x}")),
            }?;
            rest = &rest[at + 1..];
        }
        self.push(rest)?;
        self.push("\"")
    }

    fn array(&mut self, array: &Object<'js>, depth: usize) -> Result<(), Failure> {
        self.push("[")?;
        for index in 0..array.get::<_, f64>("length")? as u32 {
            self.push(if index == 0 { "" } else { "," })?;
            self.value(self.replaced(array.get(index)?)?, depth)?;
        }
        self.push("]")
    }

    fn object(&mut self, object: &Object<'js>, depth: usize) -> Result<(), Failure> {
        self.push("{")?;
        let mut separator = "";
        for property in object.props::<Atom, Value>() {
            let (key, member) = property?;
            let member = self.replaced(member)?;
            if !member.is_undefined() {
                self.push(std::mem::replace(&mut separator, ","))?;
                self.string(key.to_js_string()?)?;
                self.push(":")?;
                self.value(member, depth)?;
            }
        }
        self.push("}")
    }
}
