//! Runs the operators of a content stream that place text, and passes over the rest.
//!
//! Section 9 of the PDF standard, ISO 32000, defines them. Text that is drawn invisibly counts too, since that
//! is how a scan carries the words that were recognised in it.

use std::borrow::Cow;
use std::rc::Rc;

use hayro_font::kurbo::{Affine, Vec2};
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::dict::keys::{ACTUAL_TEXT, CONTENTS, FONT, FORM, MATRIX, RESOURCES, SUBTYPE};
use hayro_syntax::object::{self, Array, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};
use memchr::memmem;
use rustc_hash::FxHashSet;

use super::fonts::{Font, Fonts};
use super::lines::{Lines, Place};
use super::unicode;

/// How deep forms may be drawn inside forms.
const MOST_NESTED_FORMS: usize = 64;
/// No filters make more than this of nothing.
const EMPTY_STREAM_BYTES: usize = 32;

/// The part of the graphics state that bears on text.
#[derive(Clone)]
struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    character_spacing: f64,
    word_spacing: f64,
    horizontal_scale: f64,
    leading: f64,
    rise: f64,
}

impl Default for State<'_> {
    fn default() -> Self {
        Self {
            transform: Affine::IDENTITY,
            font: None,
            size: 1.0,
            character_spacing: 0.0,
            word_spacing: 0.0,
            horizontal_scale: 1.0,
            leading: 0.0,
            rise: 0.0,
        }
    }
}

/// What the document says that some glyphs stand for, and the place that they have taken so far.
struct ActualText {
    text: String,
    place: Option<Place>,
    /// How many marked sequences are open inside its own.
    depth: usize,
}

#[derive(Default)]
pub(super) struct Painter<'a> {
    pub(super) lines: Lines,
    fonts: Fonts<'a>,
    state: State<'a>,
    /// Where the present line starts, and where the next glyph goes.
    line_matrix: Affine,
    text_matrix: Affine,
    actual_text: Option<ActualText>,
    open_forms: Vec<ObjectIdentifier>,
    /// Pictures and drawings, which may be used many times and need only one look.
    without_text: FxHashSet<ObjectIdentifier>,
    strings_shown: usize,
    is_damaged: bool,
}

impl<'a> Painter<'a> {
    /// False if some of the page's content could not be decoded.
    pub(super) fn paint_page(&mut self, page: &Page<'a>) -> bool {
        self.state = State::default();
        // `Page::page_stream` would keep every page's content to the end, and pass over what is damaged.
        let streams = match page.raw().get(CONTENTS) {
            Some(Object::Stream(stream)) => vec![Some(stream)],
            Some(Object::Array(streams)) => {
                streams.raw_iter().map(|item| page.xref().get(item.as_obj_ref()?.into())).collect()
            }
            _ => Vec::from_iter(page.raw().get_ref(CONTENTS).map(|_| None)),
        };
        self.is_damaged = streams.iter().all(Option::is_none) && !streams.is_empty();
        let pieces: Vec<_> = streams.iter().flatten().map(|stream| self.decoded(stream)).collect();
        match &pieces[..] {
            [content] => self.run(content, page.resources()),
            _ => self.run(&pieces.join(&b' '), page.resources()),
        }
        self.end_actual_text();
        self.state = State::default();
        !self.is_damaged
    }

    /// Paints an external object if it is a form, which is a content stream of its own.
    pub(super) fn paint_form(&mut self, form: &Stream<'a>, inherited: &Resources<'a>) {
        let (id, dict) = (form.obj_id(), form.dict());
        if self.without_text.contains(&id)
            || self.open_forms.contains(&id)
            || self.open_forms.len() == MOST_NESTED_FORMS
            || dict.get::<Name<'_>>(SUBTYPE).is_some_and(|subtype| &*subtype != FORM)
        {
            return;
        }
        let content = self.decoded(form);
        let (outer, shown) = ((self.state.clone(), self.line_matrix, self.text_matrix), self.strings_shown);
        self.state.transform *= dict.get(MATRIX).map_or(Affine::IDENTITY, Affine::new);
        self.open_forms.push(id);
        self.run(&content, dict.get(RESOURCES).map(Resources::new).as_ref().unwrap_or(inherited));
        self.open_forms.pop();
        (self.state, self.line_matrix, self.text_matrix) = outer;
        if self.strings_shown == shown {
            self.without_text.insert(id);
        }
    }

    /// hayro gives as much as it can decode, so a stream is known to be damaged only if that is nothing.
    fn decoded(&mut self, stream: &Stream<'a>) -> Cow<'a, [u8]> {
        let content = stream.decoded_data().unwrap_or_default();
        self.is_damaged |= content.is_empty() && stream.raw_data().len() > EMPTY_STREAM_BYTES;
        content
    }

    fn run(&mut self, content: &[u8], resources: &Resources<'a>) {
        if memmem::find(content, b"BT").is_none() && memmem::find(content, b"Do").is_none() {
            return;
        }
        let (mut instructions, mut saved) = (UntypedIter::new(content), Vec::new());
        while let Some(instruction) = instructions.next() {
            let count = instruction.operands().count();
            // Of too many operands, the last ones count.
            let operand = |from_end: usize| instruction.operands().nth(count.checked_sub(from_end)?);
            let number = |from_end: usize| match operand(from_end) {
                Some(Object::Number(number)) => number.as_f64(),
                _ => 0.0,
            };
            let matrix = || Affine::new([6, 5, 4, 3, 2, 1].map(number));
            match (&**instruction.operator, operand(1)) {
                (b"q", _) => saved.push(self.state.clone()),
                (b"Q", _) => self.state = saved.pop().unwrap_or_else(|| self.state.clone()),
                (b"cm", _) => self.state.transform *= matrix(),
                (b"BT", _) => self.start_line(Affine::IDENTITY),
                (b"Tm", _) => self.start_line(matrix()),
                (b"Td", _) => self.move_line(number(2), number(1)),
                (b"TD", _) => {
                    self.state.leading = -number(1);
                    self.move_line(number(2), number(1));
                }
                (b"T*", _) => self.move_line(0.0, -self.state.leading),
                (b"Tc", _) => self.state.character_spacing = number(1),
                (b"Tw", _) => self.state.word_spacing = number(1),
                (b"Tz", _) => self.state.horizontal_scale = number(1) / 100.0,
                (b"TL", _) => self.state.leading = number(1),
                (b"Ts", _) => self.state.rise = number(1),
                (b"Tf", _) if let Some(Object::Name(name)) = operand(2) => {
                    (self.state.font, self.state.size) = (self.fonts.named(resources, name), number(1));
                }
                (b"gs", Some(Object::Name(name))) => self.apply_font_of(resources.get_ext_g_state(name)),
                (b"Tj", Some(string)) => self.show([string.clone()]),
                (b"TJ", Some(Object::Array(pieces))) => self.show(pieces.iter()),
                (operator @ (b"'" | b"\""), Some(string)) => {
                    if operator == b"\"" {
                        (self.state.word_spacing, self.state.character_spacing) = (number(3), number(2));
                    }
                    self.move_line(0.0, -self.state.leading);
                    self.show([string.clone()]);
                }
                (b"Do", Some(Object::Name(name))) => {
                    resources.get_x_object(name).inspect(|form| self.paint_form(form, resources));
                }
                (b"BDC", Some(Object::Name(name))) => {
                    self.start_marked(resources.properties.get(name).as_ref())
                }
                (b"BDC", Some(Object::Dict(properties))) => self.start_marked(Some(properties)),
                (b"BDC" | b"BMC", _) => self.start_marked(None),
                (b"EMC", _) => match &mut self.actual_text {
                    Some(ActualText { depth: depth @ 1.., .. }) => *depth -= 1,
                    _ => self.end_actual_text(),
                },
                _ => {}
            }
        }
    }

    fn start_line(&mut self, matrix: Affine) {
        (self.line_matrix, self.text_matrix) = (matrix, matrix);
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_matrix.pre_translate(Vec2::new(x, y)));
    }

    fn apply_font_of(&mut self, parameters: Option<Dict<'a>>) {
        if let Some(font_and_size) = parameters.and_then(|parameters| parameters.get::<Array<'a>>(FONT)) {
            let mut items = font_and_size.flex_iter();
            self.state.font = self.fonts.load(items.next());
            self.state.size = items.next().unwrap_or(self.state.size);
        }
    }

    fn start_marked(&mut self, properties: Option<&Dict<'_>>) {
        match &mut self.actual_text {
            Some(actual) => actual.depth += 1,
            None => {
                let text =
                    properties.and_then(|properties| properties.get::<object::String<'_>>(ACTUAL_TEXT));
                let text = text.map(|text| unicode::plain(&unicode::text_string(text.as_bytes())));
                self.actual_text = text.map(|text| ActualText { text, place: None, depth: 0 });
            }
        }
    }

    fn end_actual_text(&mut self) {
        if let Some(ActualText { text, place: Some(place), .. }) = self.actual_text.take() {
            self.lines.add(&text, place);
        }
    }

    /// Shows strings, between which numbers move the next glyph back.
    fn show<'p>(&mut self, pieces: impl IntoIterator<Item = Object<'p>>) {
        self.strings_shown += 1;
        let State { transform, font, size, character_spacing, word_spacing, horizontal_scale, rise, .. } =
            &self.state;
        let Some(font) = font else { return };
        let (writing, to_page) = (font.direction(), *transform * self.text_matrix);
        let is_vertical = writing.x == 0.0;
        // Each of these is what a step of 1 along the line comes to, in the text's space and on the page.
        let step = Vec2::new(writing.x * horizontal_scale, writing.y);
        let [a, b, c, d, ..] = to_page.as_coeffs();
        let page_step = Vec2::new(a * step.x + c * step.y, b * step.x + d * step.y);
        let start = to_page.translation() + Vec2::new(c, d) * *rise;
        let scale = page_step.length();
        let direction = page_step / scale * size.signum();
        let glyph_size = (size * font.scale).abs() * (scale * Vec2::new(c, d).length()).sqrt();
        // The standard measures spacing upward in vertical writing, which runs downward.
        let sign = if is_vertical { -1.0 } else { 1.0 };
        let mut distance = 0.0;
        for piece in pieces {
            match piece {
                Object::Number(back) => distance -= sign * back.as_f64() / 1000.0 * size,
                Object::String(string) => font.each_glyph(string.as_bytes(), |glyph, is_space| {
                    let (origin, width) =
                        (start + page_step * distance, (glyph.advance * size * scale).abs());
                    let place = Place { origin, direction, width, size: glyph_size };
                    match &mut self.actual_text {
                        Some(ActualText { place: Some(all), .. }) => {
                            all.width = all.width.max(direction.dot(origin - all.origin) + width);
                        }
                        Some(actual) => actual.place = Some(place),
                        None => self.lines.add(&glyph.text, place),
                    }
                    distance += glyph.advance * size
                        + sign * (character_spacing + if is_space { *word_spacing } else { 0.0 });
                }),
                _ => {}
            }
        }
        self.text_matrix = self.text_matrix.pre_translate(step * distance);
    }
}
