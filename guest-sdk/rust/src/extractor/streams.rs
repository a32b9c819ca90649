//! The file and its text, as the standard library's streams. The built-in extractors share this file.

use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};

use super::bindings::transom::fs::extraction::{self, Failure};

/// What crosses to or from the host at a time.
const PIECE: usize = 64 << 10;

/// Runs an extractor on the file. What it wrote before a failure still counts.
pub fn run(extract: fn(Input, &mut Output) -> Result<(), Failure>) -> Result<(), Failure> {
    let input = Input { size: extraction::size(), position: 0, piece: Vec::new(), piece_start: 0 };
    let mut output = Output(BufWriter::with_capacity(PIECE, Host));
    let result = extract(input, &mut output);
    output.flush()?;
    result
}

/// Reading and writing never fail by themselves, so an error is a parser's complaint about the file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// The file's bytes. It is buffered, and a clone has a position of its own.
#[derive(Clone)]
pub struct Input {
    size: u64,
    position: u64,
    piece: Vec<u8>,
    piece_start: u64,
}

impl Input {
    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !(self.piece_start..self.piece_start + self.piece.len() as u64).contains(&self.position) {
            (self.piece, self.piece_start) = (extraction::read(self.position, PIECE as u32), self.position);
        }
        Ok(&self.piece[(self.position - self.piece_start) as usize..])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount as u64;
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// The file's text. It is buffered.
pub struct Output(BufWriter<Host>);

impl Write for Output {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.write(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

struct Host;

impl Write for Host {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        text.chunks(PIECE).for_each(extraction::write);
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
