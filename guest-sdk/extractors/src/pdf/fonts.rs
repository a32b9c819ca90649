//! A document's fonts, for the two things that text needs of a glyph: its characters and its advance.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use hayro_cmap::BfString;
use hayro_font::kurbo::Vec2;
use hayro_font::{
    CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn, GlyphId, StandardFont,
    UNITS_PER_EM,
};
use hayro_syntax::object::dict::keys::{SUBTYPE, TYPE0, TYPE3};
use hayro_syntax::object::{Dict, Name, ObjRef};
use hayro_syntax::page::Resources;
use rustc_hash::FxHashMap;

use super::unicode;

/// About what a letter's width is of its font's size.
const USUAL_WIDTH: f64 = 0.5;

pub(super) struct Glyph {
    /// Empty if the font does not say.
    pub(super) text: String,
    /// Along the direction of writing, for a font of size 1.
    pub(super) advance: f64,
}

pub(super) struct Font<'a> {
    font: hayro_font::Font<'a>,
    is_composite: bool,
    /// How large its letters are at size 1. Only a Type 3 font has a scale of its own.
    pub(super) scale: f64,
    glyphs: RefCell<FxHashMap<CharCode, Glyph>>,
}

pub(super) struct Fonts<'a> {
    by_reference: FxHashMap<ObjRef, Option<Rc<Font<'a>>>>,
    cache: FontCache<'a>,
    substitutes: FontResolverFn,
    character_maps: CMapResolverFn,
}

impl Default for Fonts<'_> {
    fn default() -> Self {
        Self {
            by_reference: FxHashMap::default(),
            cache: FontCache::new(),
            substitutes: Arc::new(|query| match query {
                FontQuery::Standard(font) => Some(font.get_font_data()),
                FontQuery::Fallback(wanted) => Some(wanted.pick_standard_font().get_font_data()),
            }),
            character_maps: Arc::new(hayro_cmap::load_embedded),
        }
    }
}

impl<'a> Fonts<'a> {
    pub(super) fn named(&mut self, resources: &Resources<'a>, name: &Name<'_>) -> Option<Rc<Font<'a>>> {
        let reference = resources.fonts.get_ref(name);
        if let Some(known) = reference.and_then(|reference| self.by_reference.get(&reference)) {
            return known.clone();
        }
        let font = self.load(resources.get_font(name));
        self.by_reference.extend(reference.map(|reference| (reference, font.clone())));
        font
    }

    /// Readers show a missing font as Helvetica.
    pub(super) fn load(&self, dict: Option<Dict<'a>>) -> Option<Rc<Font<'a>>> {
        let subtype = dict.as_ref().and_then(|dict| dict.get::<Name<'_>>(SUBTYPE));
        let is_composite = subtype.as_deref() == Some(TYPE0);
        let font = match dict.and_then(|dict| self.cache.font(&dict, &self.substitutes, &self.character_maps))
        {
            Some(font) => font,
            None if is_composite => return None,
            None => self.cache.standard_font(StandardFont::Helvetica, &self.substitutes)?,
        };
        let scale = if subtype.as_deref() == Some(TYPE3) { estimate_scale(&font) } else { 1.0 };
        Some(Rc::new(Font { font, is_composite, scale, glyphs: RefCell::default() }))
    }
}

fn estimate_scale(font: &hayro_font::Font<'_>) -> f64 {
    let widths = (0..256).map(|value| font.code_advance(CharCode { value, len: 1 }).x.abs());
    let (sum, count) =
        widths.filter(|width| *width > 0.0).fold((0.0, 0), |(sum, count), width| (sum + width, count + 1));
    if count == 0 { 1.0 } else { sum / f64::from(count) / f64::from(UNITS_PER_EM) / USUAL_WIDTH }
}

impl Font<'_> {
    /// The direction of writing.
    pub(super) fn direction(&self) -> Vec2 {
        if self.font.is_horizontal() { Vec2::new(1.0, 0.0) } else { Vec2::new(0.0, -1.0) }
    }

    /// Passes each glyph of a string to `visit`, with whether the spacing of words applies to it.
    pub(super) fn each_glyph(&self, string: &[u8], mut visit: impl FnMut(&Glyph, bool)) {
        let (mut glyphs, mut offset) = (self.glyphs.borrow_mut(), 0);
        while offset < string.len() {
            let code = self.font.read_code(string, offset);
            offset += usize::from(code.len);
            visit(
                glyphs.entry(code).or_insert_with(|| self.glyph(code)),
                code == CharCode { value: 32, len: 1 },
            );
        }
    }

    fn glyph(&self, code: CharCode) -> Glyph {
        let id = if self.is_composite { self.font.map_code(code) } else { GlyphId::NOTDEF };
        let characters = match self.font.glyph(id, code) {
            FontGlyph::Outline(glyph) => glyph.as_unicode(),
            FontGlyph::Type3(glyph) => glyph.as_unicode(),
        };
        let characters = match characters {
            Some(BfString::Char(character)) => character.into(),
            Some(BfString::String(characters)) => characters,
            // Such a font, like TeX's bitmaps, mostly keeps its letters at their usual codes.
            None if !self.is_composite && code.value >= 32 => char::from(code.value as u8).into(),
            None => String::new(),
        };
        let advance = self.font.code_advance(code).dot(self.direction()) / f64::from(UNITS_PER_EM);
        Glyph { text: unicode::plain(&characters), advance }
    }
}
