//! Word, Excel and PowerPoint files, in the format Office Open XML.
//!
//! Each is a zip of XML parts that name one another (`package`). Its main part says which of the three it is.
//! `paragraphs` reads the prose of any part, and `cells` reads a worksheet.

mod cells;
mod package;
mod paragraphs;

use calamine::Reader;
use package::{Package, Relationship};

use crate::text::Text;
use crate::{Failure, Input, damaged};

/// An encrypted package is kept inside a compound file, which is also the format of a `.doc`.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

/// The kinds of part that hold more of the text of a part that names them, in the order in which they are
/// written, and with the mark that each gets.
const ATTACHED: [(&str, Option<&str>); 9] = [
    ("drawing", None),
    ("diagramData", None),
    ("chart", None),
    ("header", Some("header")),
    ("footer", Some("footer")),
    ("footnotes", Some("footnotes")),
    ("endnotes", Some("endnotes")),
    ("notesSlide", Some("notes")),
    ("comments", Some("comments")),
];

pub(crate) fn is_package(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(COMPOUND_FILE)
}

pub(crate) fn extract(mut file: Input, mut text: Text<'_>) -> Result<(), Failure> {
    if std::io::BufRead::fill_buf(&mut file)?.starts_with(COMPOUND_FILE) {
        let is_encrypted = cfb::CompoundFile::open(file)?.exists("/EncryptedPackage");
        return Err(if is_encrypted { Failure::Encrypted } else { Failure::OtherFormat });
    }
    let mut package = Package::open(file.clone())?;
    let main = package.relationships("")?.into_iter().find(|part| part.kind == "officeDocument");
    let main = main.ok_or(Failure::Archive)?.target;
    match &*package.root_element(&main)? {
        "document" => {
            paragraphs::write(&mut package, &main, &mut text)?;
            write_attached(&mut package, &main, &mut text)?;
        }
        "presentation" => write_slides(&mut package, &main, &mut text)?,
        "workbook" => {
            write_sheets(file, &mut package, &main, &mut text)?;
            return Ok(text.write_marks()?);
        }
        _ => return Err(Failure::OtherFormat),
    }
    if text.lines() == 0 && package.has_pictures() {
        return Err(Failure::NoText);
    }
    Ok(text.write_marks()?)
}

fn write_slides(package: &mut Package, presentation: &str, text: &mut Text<'_>) -> Result<(), Failure> {
    for (index, (_, slide)) in package.listed_parts(presentation, "sldId")?.into_iter().enumerate() {
        let slide = slide.ok_or_else(|| damaged("a slide is missing"))?;
        text.mark("slide", index + 1);
        paragraphs::write(package, &slide, text)?;
        write_attached(package, &slide, text)?;
    }
    Ok(())
}

fn write_sheets(file: Input, package: &mut Package, main: &str, text: &mut Text<'_>) -> Result<(), Failure> {
    let mut workbook = calamine::Xlsx::new(file).map_err(damaged)?;
    let parts = package.listed_parts(main, "sheet")?;
    for sheet in workbook.sheets_metadata().to_vec() {
        text.mark("sheet", &sheet.name);
        cells::write(&mut workbook, &sheet.name, text)?;
        if let Some((_, Some(part))) = parts.iter().find(|(name, _)| *name == sheet.name) {
            write_attached(package, part, text)?;
        }
    }
    Ok(())
}

/// Writes the parts that belong to `owner`, such as its notes. One that the package lacks has no text to lose.
fn write_attached(package: &mut Package, owner: &str, text: &mut Text<'_>) -> Result<(), Failure> {
    let related = package.relationships(owner)?;
    for (kind, heading) in ATTACHED {
        let mut parts: Vec<&Relationship> = related.iter().filter(|part| part.kind == kind).collect();
        // This puts `header2.xml` before `header10.xml`.
        parts.sort_by_key(|part| (part.target.len(), &part.target));
        parts.dedup_by_key(|part| &part.target);
        parts.retain(|part| package.has(&part.target));
        for part in parts {
            text.heading(heading);
            paragraphs::write(package, &part.target, text)?;
        }
    }
    Ok(())
}
