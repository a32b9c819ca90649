//! The prose of one part: a line for each paragraph, and for each row of a table.
//!
//! Word's markup and the drawing markup of slides, charts and diagrams give their elements the same local
//! names: a paragraph `p` has runs `r` of text `t`, and a row `tr` has cells `tc`. A run may end in the middle
//! of a word, so runs are joined with nothing between them. A text box or an equation is a paragraph inside a
//! paragraph, and is written after the one that holds it.

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};

use super::package::{Package, attribute};
use crate::text::{Text, push_clean};
use crate::{Failure, damaged};

/// What an open element is to us.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Paragraph,
    Run,
    Characters,
    /// A comment on a cell or a slide, which is a paragraph that may hold characters with no run.
    Comment,
    Row,
    Cell,
    /// One thing in two forms, for newer and for older programs. It records how much text came before it.
    Alternatives(usize),
    Other,
}

/// A paragraph, a row or a cell that is not yet closed.
#[derive(Default)]
struct Block {
    text: String,
    /// The lines of its text boxes and equations.
    after: String,
    cells: usize,
    /// Whether that is all its text, which the slide's mark gives already.
    is_slide_number: bool,
}

#[derive(Default)]
struct Prose {
    open: Vec<Element>,
    blocks: Vec<(Element, Block)>,
    /// How deep it is inside an element that is left out.
    skipped_depth: usize,
    /// The bytes of text so far.
    length: usize,
}

pub(super) fn write(package: &mut Package, part: &str, text: &mut Text<'_>) -> Result<(), Failure> {
    let mut prose = Prose::default();
    package.read(part, |event| {
        match event {
            Event::Start(_) if prose.skipped_depth > 0 => prose.skipped_depth += 1,
            Event::End(_) if prose.skipped_depth > 0 => prose.skipped_depth -= 1,
            Event::Start(element) => prose.start(&element),
            Event::End(_) => {
                prose.end().iter().flat_map(|lines| lines.lines()).try_for_each(|line| text.line(line))?
            }
            Event::Text(characters) => prose.characters(&characters),
            Event::CData(characters) => prose.characters(&characters),
            Event::GeneralRef(reference) => match reference.resolve_char_ref().map_err(damaged)? {
                Some(character) => prose.characters(character.encode_utf8(&mut [0; 4])),
                None => prose.characters(resolve_xml_entity(&reference).unwrap_or_default()),
            },
            _ => {}
        }
        Ok(true)
    })
}

impl Prose {
    fn start(&mut self, element: &BytesStart<'_>) {
        let (name, parent) = (element.local_name().into_inner(), self.open.last().copied());
        let is_left_out = match (name, parent) {
            // Text that was deleted or moved away, and hints at pronunciation, which would split their word.
            ("del" | "moveFrom" | "rt" | "rPh", _) => true,
            ("Fallback", Some(Element::Alternatives(before))) => self.length > before,
            _ => false,
        };
        if is_left_out {
            self.skipped_depth = 1;
            return;
        }
        match (name, parent) {
            // Elsewhere a `tab` only sets a tab stop.
            ("tab" | "ptab", Some(Element::Run)) => self.push("\t"),
            ("br" | "cr", Some(Element::Run | Element::Paragraph)) => self.push("\n"),
            ("noBreakHyphen", _) => self.push("-"),
            // An equation's digits would otherwise run together, and make a half into 12.
            ("den", _) => self.push("/"),
            ("sup", _) => self.push("^"),
            ("sub", _) => self.push("_"),
            ("fld" | "r", _) if let Some((_, block)) = self.blocks.last_mut() => {
                block.is_slide_number = name == "fld"
                    && block.text.is_empty()
                    && attribute(element, |key| key == "type") == "slidenum";
            }
            _ => {}
        }
        let kind = match name {
            "p" | "oMath" => Element::Paragraph,
            "r" => Element::Run,
            "t" => Element::Characters,
            "text" => Element::Comment,
            "tr" => Element::Row,
            "tc" => Element::Cell,
            "AlternateContent" => Element::Alternatives(self.length),
            _ => Element::Other,
        };
        if kind.is_block() {
            self.blocks.push((kind, Block::default()));
        }
        self.open.push(kind);
    }

    fn push(&mut self, text: &str) {
        if let Some((_, block)) = self.blocks.last_mut() {
            block.text.push_str(text);
        }
    }

    fn characters(&mut self, characters: &str) {
        if self.skipped_depth == 0
            && matches!(self.open.last(), Some(Element::Characters | Element::Comment))
            && let Some((_, block)) = self.blocks.last_mut()
        {
            // A slide has no element for a tab.
            for (index, piece) in characters.split('\t').enumerate() {
                block.text.extend((index > 0).then_some('\t'));
                push_clean(&mut block.text, piece);
            }
            self.length += characters.len();
        }
    }

    /// Closes an element, and gives the lines that are now complete.
    fn end(&mut self) -> Option<String> {
        self.open.pop().filter(|kind| kind.is_block())?;
        let (_, Block { mut text, after, .. }) =
            self.blocks.pop().filter(|(_, block)| !block.is_slide_number)?;
        text.push_str(&after);
        let Some((outer_kind, outer)) = self.blocks.last_mut() else { return Some(text) };
        match outer_kind {
            Element::Row => {
                outer.text.extend((outer.cells > 0).then_some('\t'));
                outer.cells += 1;
                push_clean(&mut outer.text, &text);
            }
            _ if text.is_empty() => {}
            Element::Cell => {
                outer.text.extend((!outer.text.is_empty()).then_some(' '));
                outer.text.push_str(&text);
            }
            _ => outer.after.extend(["\n", &text]),
        }
        None
    }
}

impl Element {
    fn is_block(self) -> bool {
        matches!(self, Self::Paragraph | Self::Comment | Self::Row | Self::Cell)
    }
}
