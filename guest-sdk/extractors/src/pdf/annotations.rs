//! The text that lies over a page: what was typed into its form fields, and readers' notes.

use hayro_syntax::object::dict::keys::{ANNOTS, AP, CONTENTS, FT, N, PARENT, SUBTYPE, V};
use hayro_syntax::object::{self, Array, Dict, Name, Stream};
use hayro_syntax::page::Page;

use super::content::Painter;
use super::unicode::text_string;

pub(super) fn paint<'a>(page: &Page<'a>, painter: &mut Painter<'a>) {
    let Some(annotations) = page.raw().get::<Array<'a>>(ANNOTS) else { return };
    for annotation in annotations.filter_iter::<Dict<'a>>() {
        let subtype = annotation.get::<Name<'_>>(SUBTYPE);
        let subtype = subtype.as_deref().unwrap_or_default();
        if matches!(subtype, b"Link" | b"Popup") {
            continue;
        }
        // A field's value is preferred to its appearance, which may be out of date, cut off or absent.
        let stated =
            if subtype == b"Widget" { field_value(&annotation) } else { string(&annotation, CONTENTS) };
        let is_same_as_drawn = matches!(subtype, b"Widget" | b"FreeText");
        if !(is_same_as_drawn && stated.is_some())
            && let Some(appearance) = annotation.get::<Dict<'a>>(AP).and_then(|all| all.get::<Stream<'a>>(N))
        {
            painter.lines.end_paragraph();
            painter.paint_form(&appearance, page.resources());
        }
        stated.inspect(|text| painter.lines.add_lines(text));
    }
}

/// A field that shows in several places keeps its value in their parent. The value of a list of choices may be
/// a code for what it shows, so that is taken only if nothing is drawn.
fn field_value(widget: &Dict<'_>) -> Option<String> {
    let fields = [Some(widget.clone()), widget.get(PARENT)];
    let kind = fields.iter().flatten().find_map(|field| field.get::<Name<'_>>(FT));
    let is_wanted = kind.as_deref() != Some(b"Ch") || !widget.contains_key(AP);
    fields.iter().flatten().find_map(|field| string(field, V)).filter(|_| is_wanted)
}

fn string(dict: &Dict<'_>, key: &[u8]) -> Option<String> {
    dict.get::<object::String<'_>>(key)
        .map(|text| text_string(text.as_bytes()))
        .filter(|text| !text.is_empty())
}
