//! Makes many objects of one form quickly, through QuickJS's C interface.
//!
//! QuickJS gives objects with the same properties one *shape*, which it looks up as each property is
//! added. It frees a shape that no object has, so each new row would build every shape on the way to
//! its own, and throw it away. `RowWriter` prevents that by holding one object of each partial shape.

use rquickjs::{Array, Ctx, Error, Object, Result, Value, qjs};

use crate::heap;

/// A little more than a match on a line of the usual length takes.
const ROW_BYTES: usize = 400;

/// The flags of a property such as an assignment makes.
const PLAIN: i32 = (qjs::JS_PROP_C_W_E
    | qjs::JS_PROP_HAS_VALUE
    | qjs::JS_PROP_HAS_CONFIGURABLE
    | qjs::JS_PROP_HAS_WRITABLE
    | qjs::JS_PROP_HAS_ENUMERABLE) as i32;

/// The value of one property of a row.
#[derive(Clone, Copy)]
pub(super) enum Field<'a, 'js> {
    Number(f64),
    Bool(bool),
    Text(&'a str),
    Value(&'a Value<'js>),
    /// The row does not have the property.
    Absent,
}

/// Appends objects with up to `N` properties to an array.
pub(super) struct RowWriter<'js, const N: usize> {
    rows: Array<'js>,
    length: u32,
    prototype: Object<'js>,
    names: [qjs::JSAtom; N],
    partial_rows: Vec<Value<'js>>,
}

impl<'js, const N: usize> RowWriter<'js, N> {
    /// `more` is how many rows will be added.
    pub(super) fn new(
        rows: &Array<'js>,
        prototype: Object<'js>,
        names: [&str; N],
        more: usize,
    ) -> Result<Self> {
        heap::make_room(rows.ctx(), (rows.len() + more) * ROW_BYTES);
        let ctx = rows.ctx().as_raw().as_ptr();
        // SAFETY: The context is alive, and each name is valid for its length. `drop` frees the atoms.
        let names =
            names.map(|name| unsafe { qjs::JS_NewAtomLen(ctx, name.as_ptr().cast(), name.len() as _) });
        let (rows, length) = (rows.clone(), rows.len() as u32);
        let mut writer = Self { rows, length, prototype, names, partial_rows: Vec::new() };
        for count in 0..N {
            let partial = writer.object(&[Field::Bool(false); N][..count])?;
            writer.partial_rows.push(partial);
        }
        Ok(writer)
    }

    pub(super) fn push(&mut self, fields: [Field<'_, 'js>; N]) -> Result<()> {
        self.rows.set(self.length as usize, self.object(&fields)?)?;
        self.length += 1;
        Ok(())
    }

    fn object(&self, fields: &[Field<'_, 'js>]) -> Result<Value<'js>> {
        let ctx = self.rows.ctx().as_raw().as_ptr();
        // SAFETY: The context and the prototype are alive, and the result is ours to own.
        let object = unsafe { owned(self.rows.ctx(), qjs::JS_NewObjectProto(ctx, self.prototype.as_raw())) }?;
        for (&name, &field) in self.names.iter().zip(fields) {
            // SAFETY: The context, the object, the atom and the field's value are alive, and a text is
            // valid for its length. The definition takes a reference of its own, so ours to a new string
            // is freed.
            let status = unsafe {
                let none = qjs::JS_UNDEFINED;
                let define =
                    |value| qjs::JS_DefineProperty(ctx, object.as_raw(), name, value, none, none, PLAIN);
                match field {
                    Field::Absent => continue,
                    Field::Number(number) => define(qjs::JS_NewFloat64(number)),
                    Field::Bool(flag) => define(if flag { qjs::JS_TRUE } else { qjs::JS_FALSE }),
                    Field::Value(value) => define(value.as_raw()),
                    Field::Text(text) => {
                        let string = qjs::JS_NewStringLen(ctx, text.as_ptr().cast(), text.len() as _);
                        let status = if qjs::JS_IsException(string) { -1 } else { define(string) };
                        qjs::JS_FreeValue(ctx, string);
                        status
                    }
                }
            };
            if status < 0 {
                return Err(Error::Exception);
            }
        }
        Ok(object)
    }
}

/// # Safety
///
/// `value` must belong to `ctx`, and the caller must own a reference to it, which it gives up.
unsafe fn owned<'js>(ctx: &Ctx<'js>, value: qjs::JSValue) -> Result<Value<'js>> {
    // SAFETY: This is the caller's promise.
    let value = unsafe { Value::from_raw(ctx.clone(), value) };
    if value.is_exception() { Err(Error::Exception) } else { Ok(value) }
}

impl<const N: usize> Drop for RowWriter<'_, N> {
    fn drop(&mut self) {
        let ctx = self.rows.ctx().as_raw().as_ptr();
        // SAFETY: The context is alive, and `new` took one reference to each atom.
        self.names.iter().for_each(|&name| unsafe { qjs::JS_FreeAtom(ctx, name) });
    }
}
