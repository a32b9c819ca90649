//! The workspace through `wasi:filesystem`, which alone gives raw bytes.
//!
//! Each function takes a path relative to the root. It throws WASI's name for an error as a plain
//! string, which the runtime turns into Node's error.

use rquickjs::{Ctx, Error, IntoJs, Object, Result, TypedArray};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

use crate::runtime::define;

const READ_BYTES: u64 = 1 << 20;

type WasiResult<T> = std::result::Result<T, ErrorCode>;

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "stat", stat)?;
    define(engine, "readLink", |ctx: Ctx, path: String| at_root(&ctx, |root| root.readlink_at(&path)))?;
    define(engine, "checkReadable", |ctx: Ctx, path: String| {
        opened(&ctx, &path, OpenFlags::empty(), |_| Ok(()))
    })?;
    define(engine, "readBytes", read_bytes)?;
    define(engine, "readDirectory", read_directory)
}

fn at_root<T>(ctx: &Ctx, operation: impl FnOnce(&Descriptor) -> WasiResult<T>) -> Result<T> {
    let root = preopens::get_directories().pop().ok_or(ErrorCode::NoEntry);
    root.and_then(|(root, _)| operation(&root)).map_err(|code| throw(ctx, code))
}

fn throw(ctx: &Ctx, code: ErrorCode) -> Error {
    code.name().into_js(ctx).map_or_else(|error| error, |name| ctx.throw(name))
}

fn opened<T>(
    ctx: &Ctx,
    path: &str,
    flags: OpenFlags,
    operation: impl FnOnce(&Descriptor) -> WasiResult<T>,
) -> Result<T> {
    at_root(ctx, |root| {
        operation(&root.open_at(PathFlags::SYMLINK_FOLLOW, path, flags, DescriptorFlags::READ)?)
    })
}

fn type_name(kind: DescriptorType) -> &'static str {
    match kind {
        DescriptorType::RegularFile => "regular-file",
        DescriptorType::Directory => "directory",
        DescriptorType::SymbolicLink => "symbolic-link",
        DescriptorType::Fifo => "fifo",
        DescriptorType::Socket => "socket",
        DescriptorType::BlockDevice => "block-device",
        DescriptorType::CharacterDevice => "character-device",
        DescriptorType::Unknown => "unknown",
    }
}

fn stat(ctx: Ctx, path: String, follows_link: bool) -> Result<Object> {
    let flags = if follows_link { PathFlags::SYMLINK_FOLLOW } else { PathFlags::empty() };
    let stat = at_root(&ctx, |root| root.stat_at(flags, &path))?;
    let modified = stat.data_modification_timestamp;
    let object = Object::new(ctx)?;
    object.set("type", type_name(stat.type_))?;
    object.set("size", stat.size as f64)?;
    object.set(
        "mtimeMs",
        modified.map_or(0.0, |at| at.seconds as f64 * 1e3 + f64::from(at.nanoseconds) / 1e6),
    )?;
    Ok(object)
}

fn read_bytes(ctx: Ctx, path: String) -> Result<TypedArray<u8>> {
    let bytes = opened(&ctx, &path, OpenFlags::empty(), |file| {
        let mut bytes = Vec::new();
        loop {
            let (more, is_at_end) = file.read(READ_BYTES, bytes.len() as u64)?;
            bytes.extend(more);
            if is_at_end {
                return Ok(bytes);
            }
        }
    })?;
    TypedArray::new_copy(ctx, bytes)
}

/// Each entry's type and name.
fn read_directory(ctx: Ctx, path: String) -> Result<Vec<Vec<String>>> {
    opened(&ctx, &path, OpenFlags::DIRECTORY, |directory| {
        let (stream, mut entries) = (directory.read_directory()?, Vec::new());
        while let Some(entry) = stream.read_directory_entry()? {
            entries.push(vec![type_name(entry.type_).to_owned(), entry.name]);
        }
        Ok(entries)
    })
}
