//! A picture for a model to look at. Only its header is parsed here; the rest is passed on as it is.

use imagesize::ImageType;

use crate::text::ReadAt;
use crate::view::{Resolve, Session};
use crate::{Error, limits};

const SIGNATURE_BYTES: usize = 16;

/// A PNG, JPEG, GIF or WebP file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// Such as `image/png`. It goes by the content, not the name.
    pub mime_type: &'static str,
    /// The whole file.
    pub bytes: Vec<u8>,
    size: (usize, usize),
}

impl Image {
    pub(super) fn caption(&self) -> String {
        let Self { mime_type, bytes, size: (width, height) } = self;
        format!("[Note: an image, {mime_type}, of {width} by {height} pixels and {} bytes]\n", bytes.len())
    }
}

/// None if the file is not a picture of those kinds, or its header is damaged.
pub(super) fn read(session: &Session, path: &str) -> Result<Option<Image>, Error> {
    let mut reader = session.reader();
    let resolved = reader.resolve(path, Resolve::ENTRY)?;
    let file = reader.open(resolved.file()?).map_err(|fault| fault.at(&resolved.path))?;
    let first = |count: usize| {
        let mut bytes = vec![0; count];
        let read = file.read_at(&mut bytes, 0).map_err(|fault| fault.at(&resolved.path))?;
        bytes.truncate(read);
        Ok::<_, Error>(bytes)
    };
    let mime_type = match imagesize::image_type(&first(SIGNATURE_BYTES)?) {
        Ok(ImageType::Png) => "image/png",
        Ok(ImageType::Jpeg) => "image/jpeg",
        Ok(ImageType::Gif) => "image/gif",
        Ok(ImageType::Webp) => "image/webp",
        _ => return Ok(None),
    };
    limits::IMAGE_BYTES.check(file.size() as usize)?;
    let mut charge = session.charge();
    charge.grow(file.size() as usize)?;
    let bytes = first(file.size() as usize)?;
    let size = imagesize::blob_size(&bytes).ok().filter(|size| size.width > 0 && size.height > 0);
    let Some(size) = size else { return Ok(None) };
    limits::IMAGE_SIDE.check(size.width.max(size.height))?;
    Ok(Some(Image { mime_type, bytes, size: (size.width, size.height) }))
}
