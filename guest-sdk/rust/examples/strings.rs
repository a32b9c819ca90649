//! An extractor that gives the printable strings of an ELF file, one a line.

use std::io::{BufRead, Write};

use transom_guest::extractor::{Failure, Input, Output};

fn strings(mut file: Input, text: &mut Output) -> Result<(), Failure> {
    if !file.fill_buf()?.starts_with(b"\x7fELF") {
        return Err(Failure::OtherFormat);
    }
    for bytes in file.split(0) {
        let bytes = bytes?;
        if bytes.len() >= 4 && bytes.iter().all(|byte| matches!(byte, b' '..=b'~')) {
            text.write_all(&bytes)?;
            text.write_all(b"\n")?;
        }
    }
    Ok(())
}

transom_guest::export_extractor!(strings);
