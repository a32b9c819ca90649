//! Extractors: what turns a file that is not text, such as a PDF or a compressed log, into text.
//!
//! This crate parses no such format. An embedder registers an [`Extractor`] for some globs, and `read` and
//! `grep` then see the text of the files that match. An extractor is given one [`Extraction`] at a time, which
//! is its only way to the file and to its reader. `run` calls it on a thread of its own, and `pipe` carries its
//! text to the query.

mod pipe;
mod run;

use std::sync::Arc;

pub(crate) use pipe::Ending;
pub(crate) use run::{Run, SharedFile};

use crate::Cancel;
use crate::escape::escaped;

/// Turns one file's bytes into text.
///
/// It is called from several threads at once, each with a stack of 8 MiB, and only for a file that the caller may
/// read. The same bytes must always give the same text, since the text is indexed and cached.
///
/// ```
/// use transom_fs::{ExtractError, Extraction, Extractor, Workspace};
///
/// /// Files that hold `REV` and then their text, backwards.
/// struct Reversed;
///
/// impl Extractor for Reversed {
///     fn identity(&self) -> &str {
///         "reversed 1"
///     }
///
///     fn extract(&self, mut file: Box<dyn Extraction>) -> Result<(), ExtractError> {
///         let size = usize::try_from(file.size()).map_err(|_| ExtractError::TooLarge)?;
///         file.reserve_memory(size)?;
///         let mut bytes = vec![0; size];
///         file.read_at(&mut bytes, 0)?;
///         let mut text = bytes.strip_prefix(b"REV").ok_or(ExtractError::OtherFormat)?.to_vec();
///         text.reverse();
///         Ok(file.write(&text)?)
///     }
/// }
///
/// let workspace = Workspace::builder(".").extractor(["*.rev"], Reversed).open()?;
/// # Ok::<(), transom_fs::OpenError>(())
/// ```
pub trait Extractor: Send + Sync + 'static {
    /// Differs whenever the text of some file could, as a digest of the extractor's code does. A saved index is
    /// used only with the extractors that made it. This is asked even in a tree with no documents, so it must be cheap.
    fn identity(&self) -> &str;

    /// Writes the file's text. It should return soon after a call on `file` fails, or its
    /// [switch](Extraction::cancel) is thrown, and what it then returns is ignored.
    fn extract(&self, file: Box<dyn Extraction>) -> Result<(), ExtractError>;
}

impl<E: Extractor + ?Sized> Extractor for Arc<E> {
    fn identity(&self) -> &str {
        (**self).identity()
    }

    fn extract(&self, file: Box<dyn Extraction>) -> Result<(), ExtractError> {
        (**self).extract(file)
    }
}

/// One file on its way through an [`Extractor`]: its bytes, and the place for its text.
///
/// Each call may block for as long as the store or the text's reader takes, which is not the extractor's time.
pub trait Extraction: Send {
    /// The file's size in bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`, and comes short only at the end of the file.
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> Result<usize, Stopped>;

    /// Adds to the text, which may be cut anywhere. It is decoded as a file's own bytes would be.
    fn write(&mut self, text: &[u8]) -> Result<(), Stopped>;

    /// Charges the query's memory for an extractor that is about to hold `total` bytes in all.
    fn reserve_memory(&mut self, total: usize) -> Result<(), Stopped>;

    /// Says when to stop: at the query's deadline, or once its page is full.
    fn cancel(&self) -> &Cancel;
}

/// The extraction is over, for a reason that the workspace knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the extraction was stopped")]
pub struct Stopped;

/// Why a file gave no text, or not all of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExtractError {
    /// The file is not what its name says, and nothing was written. It is then read as any other file is.
    #[error("it is not in the format that its name says")]
    OtherFormat,
    /// It needs a password or a key.
    #[error("it is encrypted")]
    Encrypted,
    /// It holds only pictures, as a scan does.
    #[error("it has no text, and may be a scan")]
    NoText,
    /// It is an archive of several files, which the policy could not judge one by one.
    #[error("it is an archive of several files, which is never opened")]
    Archive,
    /// It does not parse, or made the extractor crash, for this reason.
    #[error("it is damaged{}", detail(.0))]
    Damaged(String),
    /// It took more than the extractor's limit on time.
    #[error("its text takes too long to extract")]
    TooSlow,
    /// It took more than the extractor's limit on memory, or gave far more text than its size explains.
    #[error("it expands past the limit")]
    TooLarge,
    /// The extractor could not run, through no fault of the file's. Unlike the others, this is not remembered.
    #[error("its extractor could not run{}", detail(.0))]
    Unavailable(String),
    /// A call on the [`Extraction`] failed, or its switch was thrown.
    #[error("the extraction was stopped")]
    Stopped,
}

impl ExtractError {
    /// The same error without the extractor's words on the damage, which may quote the file and so are never indexed.
    pub(crate) fn without_detail(self) -> Self {
        if let Self::Damaged(_) = self { Self::Damaged(String::new()) } else { self }
    }
}

impl From<Stopped> for ExtractError {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

/// An extractor's own words may hold anything that the file does.
fn detail(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(": {}", escaped(crate::text::clip(text, 200))) }
}
