//! Files compressed with gzip, bzip2, xz or zstd.
//!
//! In each format a file may be several streams one after another, as `cat` and parallel compressors make
//! them, and may be padded with zeros. The text is written as it is decoded, so a file's size costs no memory.

use std::io::{self, BufRead, Read, Seek, Write};

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use crate::{Failure, Input, Output, damaged};

/// The largest window that `zstd --long` writes. The host's limit on memory is the real bound.
const ZSTD_WINDOW: u64 = 1 << 31;

#[derive(Clone, Copy)]
enum Stream {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
    /// A zstd frame of this many bytes in all, which holds no text.
    Skippable(i64),
}

pub(crate) fn extract(mut file: Input, output: &mut Output) -> Result<(), Failure> {
    let mut stream = next_stream(&mut file)?.ok_or(Failure::OtherFormat)?;
    let mut buffer = vec![0; 256 << 10];
    let mut zstd = None;
    loop {
        let mut copy = |decoder: &mut dyn Read| copy(decoder, &mut buffer, output);
        match stream {
            Stream::Gzip => copy(&mut flate2::bufread::GzDecoder::new(&mut file))?,
            Stream::Bzip2 => copy(&mut bzip2::bufread::BzDecoder::new(&mut file))?,
            Stream::Xz => copy(&mut lzma_rust2::XzReader::new(&mut file, true))?,
            Stream::Zstd => {
                let frame = zstd.get_or_insert_with(FrameDecoder::new);
                frame.set_max_window_size(ZSTD_WINDOW);
                copy(&mut StreamingDecoder::new_with_decoder(&mut file, &mut *frame).map_err(damaged)?)?;
                if frame
                    .get_checksum_from_data()
                    .is_some_and(|sum| Some(sum) != frame.get_calculated_checksum())
                {
                    return Err(damaged("its checksum is wrong"));
                }
            }
            Stream::Skippable(length) => file.seek_relative(length)?,
        }
        if !skip_padding(&mut file)? {
            return Ok(());
        }
        stream = next_stream(&mut file)?.ok_or_else(|| damaged("other data follows its end"))?;
    }
}

/// What starts at the file's position, which does not move.
fn next_stream(file: &mut Input) -> io::Result<Option<Stream>> {
    let mut start = Vec::new();
    file.take(8).read_to_end(&mut start)?;
    file.seek_relative(-(start.len() as i64))?;
    Ok(match start[..] {
        [0x1f, 0x8b, ..] => Some(Stream::Gzip),
        // The header alone could start a text, so the mark of a block or of the end must follow it.
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, 0x26]
        | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, 0x38] => Some(Stream::Bzip2),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Stream::Xz),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Stream::Zstd),
        [0x50..=0x5f, 0x2a, 0x4d, 0x18, a, b, c, d] => {
            Some(Stream::Skippable(8 + i64::from(u32::from_le_bytes([a, b, c, d]))))
        }
        _ => None,
    })
}

/// Moves past any zeros, and says whether there is more.
fn skip_padding(file: &mut Input) -> io::Result<bool> {
    loop {
        let rest = file.fill_buf()?;
        match rest.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!rest.is_empty()),
            zeros => file.consume(zeros),
        }
    }
}

/// `io::copy` would move 8 KiB at a time, and inflating is fastest into a buffer much larger than its window.
fn copy(decoder: &mut dyn Read, buffer: &mut [u8], output: &mut Output) -> Result<(), Failure> {
    loop {
        match decoder.read(buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => output.write_all(&buffer[..length])?,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                return Err(damaged("it is cut short"));
            }
            Err(error) => return Err(error.into()),
        }
    }
}
