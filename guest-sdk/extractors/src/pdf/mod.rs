//! PDF files.
//!
//! hayro parses the file's objects and fonts, and decrypts it. A page is a program that draws glyphs, and has
//! no words or lines. `content` runs the part of that program which places text, `fonts` says which characters
//! each glyph stands for, and `lines` joins the glyphs by where they lie. `annotations` adds form fields and notes.

mod annotations;
mod content;
mod fonts;
mod lines;
mod unicode;

use std::io::{BufRead, Read};

use hayro_syntax::{LoadPdfError, Pdf};

use crate::text::Text;
use crate::{Failure, Input, damaged};

/// Readers accept this much before a file's header.
const HEADER_WITHIN: usize = 1024;

pub(crate) fn extract(mut file: Input, mut text: Text<'_>) -> Result<(), Failure> {
    let start = file.fill_buf()?;
    let header = memchr::memmem::find(&start[..start.len().min(HEADER_WITHIN)], b"%PDF-");
    let header = header.ok_or(Failure::OtherFormat)?;
    let mut bytes = vec![0; usize::try_from(file.size()).unwrap_or(usize::MAX).min(isize::MAX as usize)];
    file.read_exact(&mut bytes)?;
    let is_cut_short = is_cut_short(&bytes);
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Failure::Encrypted,
        // It may be a text that only mentions the header.
        LoadPdfError::Invalid if header > 0 => Failure::OtherFormat,
        LoadPdfError::Invalid => damaged("its pages cannot be found"),
    })?;

    let (mut painter, mut first_damaged) = (content::Painter::default(), None);
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        text.mark("page", number);
        let is_whole = painter.paint_page(page);
        first_damaged = first_damaged.or((!is_whole).then_some(number));
        annotations::paint(page, &mut painter);
        painter.lines.take().lines().try_for_each(|line| text.line(line))?;
    }
    match first_damaged {
        _ if is_cut_short => Err(damaged("it is cut short")),
        Some(number) => Err(damaged(format!("page {number} cannot be read"))),
        None if text.lines() == 0 => Err(Failure::NoText),
        None => Ok(text.write_marks()?),
    }
}

/// Whether objects follow the last trailer. hayro would give the pages that it finds, and say nothing of the rest.
fn is_cut_short(bytes: &[u8]) -> bool {
    let last_object = memchr::memmem::rfind(bytes, b" 0 obj").unwrap_or(0);
    let ends = ["startxref", "trailer", "%%EOF"];
    ends.iter().all(|end| memchr::memmem::find(&bytes[last_object..], end.as_bytes()).is_none())
}
