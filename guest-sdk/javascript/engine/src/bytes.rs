//! Work on bytes that would be slow in JavaScript: UTF-8, digests and compression.

use std::io::Read;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder, GzEncoder, MultiGzDecoder, ZlibDecoder, ZlibEncoder};
use rquickjs::{Ctx, Exception, FromJs, Object, Result, TypedArray, Value};
use sha2::digest::DynDigest;

use crate::runtime::define;

/// A copy of a `Uint8Array`, or a string as UTF-8. The string must have no lone surrogate.
pub(crate) struct Bytes(pub(crate) Vec<u8>);

impl<'js> FromJs<'js> for Bytes {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        if let Some(text) = value.as_string() {
            return Ok(Self(text.to_string()?.into_bytes()));
        }
        let array = TypedArray::<u8>::from_js(ctx, value)?;
        // SAFETY: The bytes are copied at once, before any JavaScript can detach or resize their buffer.
        Ok(Self(unsafe { array.as_bytes() }.unwrap_or_default().to_vec()))
    }
}

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "encode", encode)?;
    define(engine, "decode", decode)?;
    define(engine, "digest", digest)?;
    define(engine, "compress", compress)?;
    define(engine, "decompress", decompress)
}

fn encode(ctx: Ctx, Bytes(bytes): Bytes) -> Result<TypedArray<u8>> {
    TypedArray::new_copy(ctx, bytes)
}

/// What does not decode becomes U+FFFD, unless that `is_fatal`.
fn decode(ctx: Ctx, Bytes(bytes): Bytes, is_fatal: bool) -> Result<String> {
    match String::from_utf8(bytes) {
        Ok(text) => Ok(text),
        Err(_) if is_fatal => Err(Exception::throw_type(&ctx, "the data is not valid UTF-8")),
        Err(error) => Ok(String::from_utf8_lossy(error.as_bytes()).into_owned()),
    }
}

/// The digest of `parts`, one after another.
fn digest(ctx: Ctx, algorithm: String, parts: Vec<Bytes>) -> Result<TypedArray<u8>> {
    let mut hasher: Box<dyn DynDigest> = match algorithm.as_str() {
        "md5" => Box::new(md5::Md5::default()),
        "sha1" => Box::new(sha1::Sha1::default()),
        "sha224" => Box::new(sha2::Sha224::default()),
        "sha256" => Box::new(sha2::Sha256::default()),
        "sha384" => Box::new(sha2::Sha384::default()),
        "sha512" => Box::new(sha2::Sha512::default()),
        _ => return Err(Exception::throw_range(&ctx, "there is no such digest")),
    };
    parts.iter().for_each(|part| hasher.update(&part.0));
    let mut digest = vec![0; hasher.output_size()];
    hasher.finalize_into_reset(&mut digest).expect("the buffer has the digest's size");
    TypedArray::new_copy(ctx, digest)
}

/// `format` is `gzip`, `zlib` or `raw`.
fn compress(ctx: Ctx, format: String, Bytes(bytes): Bytes, level: u32) -> Result<TypedArray<u8>> {
    let level = Compression::new(level);
    match format.as_str() {
        "gzip" => read_all(ctx, &mut GzEncoder::new(&bytes[..], level)),
        "zlib" => read_all(ctx, &mut ZlibEncoder::new(&bytes[..], level)),
        _ => read_all(ctx, &mut DeflateEncoder::new(&bytes[..], level)),
    }
}

fn decompress(ctx: Ctx, format: String, Bytes(bytes): Bytes) -> Result<TypedArray<u8>> {
    match format.as_str() {
        "gzip" => read_all(ctx, &mut MultiGzDecoder::new(&bytes[..])),
        "zlib" => read_all(ctx, &mut ZlibDecoder::new(&bytes[..])),
        _ => read_all(ctx, &mut DeflateDecoder::new(&bytes[..])),
    }
}

fn read_all<'js>(ctx: Ctx<'js>, reader: &mut dyn Read) -> Result<TypedArray<'js, u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map_err(|error| Exception::throw_message(&ctx, &error.to_string()))?;
    TypedArray::new_copy(ctx, bytes)
}
