//! Runs the extractors of one file on a thread of their own.
//!
//! Most files have one extractor. `a.pdf.gz` has two, and the second needs random access, so the first one's output
//! is gathered in memory. Only the last writes to the pipe.
//!
//! An extractor is not trusted to say why it ended. What goes wrong on our side, such as a failed read or too much
//! text, is noted here and overrides its answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::Mutex;

use super::pipe::{self, Ending, Pipe};
use super::{ExtractError, Extraction, Extractor, Stopped};
use crate::fault::Fault;
use crate::limits::Limit;
use crate::text::ReadAt;
use crate::{Cancel, Error, QueryCharge, QueryMemory};

const STACK_BYTES: usize = 8 << 20;
/// A file may give this much text, or if that is more, so many times the bytes that were read of it. gzip shrinks
/// a run of one byte about 1,000 times, and a log of equal lines about 300 times.
const FREE_TEXT: u64 = 256 << 20;
const MOST_EXPANSION: u64 = 500;
/// The most that one extractor may hand to the next.
const INNER_FILE_BYTES: usize = 64 << 20;

/// A file that an extractor's thread can read.
pub(crate) type SharedFile = Arc<dyn ReadAt + Send + Sync>;

/// An extraction under way. Dropping it stops the work.
pub(crate) struct Run(Arc<Shared>);

struct Shared {
    pipe: Pipe,
    cancel: Cancel,
    memory: QueryMemory,
    progress: Mutex<Progress>,
    _pipe_charge: QueryCharge,
}

#[derive(Default)]
struct Progress {
    /// Of the stored file, and never more than its size.
    bytes_read: u64,
    /// By the extractor in hand.
    bytes_written: u64,
    fault: Option<Fault>,
}

impl Run {
    /// Each of `extractors` is given what the one before it wrote.
    pub(crate) fn start(
        extractors: Vec<Arc<dyn Extractor>>,
        file: SharedFile,
        memory: &QueryMemory,
        cancel: &Cancel,
    ) -> Result<Self, Fault> {
        let mut charge = memory.charge();
        charge.grow(pipe::CAPACITY)?;
        let shared = Arc::new(Shared {
            pipe: Pipe::default(),
            cancel: cancel.child(),
            memory: memory.clone(),
            progress: Mutex::default(),
            _pipe_charge: charge,
        });
        let run = Self(shared.clone());
        // A new thread has its parent's priority, so the index's extractions give way to those of queries.
        let thread = std::thread::Builder::new().name("transom-extract".into()).stack_size(STACK_BYTES);
        match thread.spawn(move || shared.pipe.close(shared.extract_in_turn(&extractors, file))) {
            Ok(_) => Ok(run),
            Err(cause) => Err(ExtractError::Unavailable(cause.to_string()).into()),
        }
    }

    /// As [`Pipe::read`].
    pub(crate) fn read(&self, text: &mut Vec<u8>, wanted: usize) -> Result<Option<Ending>, Error> {
        self.0.pipe.read(text, wanted, &self.0.cancel)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.0.cancel.cancel();
        self.0.pipe.wake();
    }
}

impl Shared {
    fn extract_in_turn(self: &Arc<Self>, extractors: &[Arc<dyn Extractor>], file: SharedFile) -> Ending {
        let mut input = Input::Stored(file);
        for (at, extractor) in extractors.iter().enumerate() {
            let output = (at + 1 < extractors.len())
                .then(|| Arc::new(Mutex::new(InnerFile { bytes: Vec::new(), charge: self.memory.charge() })));
            match (self.extract(&**extractor, input.clone(), output.clone()), output) {
                (Ok(()), Some(output)) => input = Input::Inner(output),
                (Ok(()), None) => return Ok(()),
                // The next extractor, or else the reader, gets the same bytes.
                (Err(fault), _) if fault.extract_error() == Some(&ExtractError::OtherFormat) => {}
                (Err(fault), _) => return Err(fault),
            }
        }
        match input {
            Input::Stored(_) => Err(ExtractError::OtherFormat.into()),
            Input::Inner(file) => Ok(self.pipe.write(&file.lock().bytes, &self.cancel)?),
        }
    }

    fn extract(
        self: &Arc<Self>,
        extractor: &dyn Extractor,
        input: Input,
        output: Option<Arc<Mutex<InnerFile>>>,
    ) -> Ending {
        self.progress.lock().bytes_written = 0;
        let step = Box::new(Step { run: self.clone(), input, output, charge: self.memory.charge() });
        let answer = catch_unwind(AssertUnwindSafe(|| extractor.extract(step)));
        self.cancel.check()?;
        let progress = self.progress.lock();
        if let Some(fault) = &progress.fault {
            return Err(fault.clone());
        }
        Err(Fault::from(match answer {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(ExtractError::OtherFormat)) if progress.bytes_written > 0 => {
                ExtractError::Damaged("it goes on in another format".into())
            }
            Ok(Err(error)) => error,
            Err(_) => ExtractError::Damaged("it made its extractor panic".into()),
        }))
    }

    fn stop(&self, fault: impl Into<Fault>) -> Stopped {
        self.progress.lock().fault.get_or_insert(fault.into());
        Stopped
    }

    /// A file that needs more memory than there is costs only that file, and not the whole query.
    fn reserve(&self, charge: &mut QueryCharge, total: usize) -> Result<(), Stopped> {
        charge.grow_to(total).map_err(|error| {
            // The refused bytes would still count against the query's other threads.
            *charge = self.memory.charge();
            match error {
                Error::LimitExceeded { limit, value } => {
                    self.stop(Fault::TooLarge(Limit::new(limit, value as usize)))
                }
                error => self.stop(error),
            }
        })
    }
}

/// What one extractor writes for the next.
struct InnerFile {
    bytes: Vec<u8>,
    charge: QueryCharge,
}

#[derive(Clone)]
enum Input {
    Stored(SharedFile),
    Inner(Arc<Mutex<InnerFile>>),
}

/// One extractor's part of a run.
struct Step {
    run: Arc<Shared>,
    input: Input,
    /// None for the last, which writes to the pipe.
    output: Option<Arc<Mutex<InnerFile>>>,
    charge: QueryCharge,
}

impl Extraction for Step {
    fn size(&self) -> u64 {
        match &self.input {
            Input::Stored(file) => file.size(),
            Input::Inner(file) => file.lock().bytes.len() as u64,
        }
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> Result<usize, Stopped> {
        self.run.cancel.check().map_err(|_| Stopped)?;
        // A file that grows is read only as far as its size said.
        let wanted = self.size().saturating_sub(offset).min(buffer.len() as u64) as usize;
        let buffer = &mut buffer[..wanted];
        match &self.input {
            _ if wanted == 0 => Ok(0),
            Input::Stored(file) => {
                let count = file.read_at(buffer, offset).map_err(|fault| self.run.stop(fault))?;
                let mut progress = self.run.progress.lock();
                progress.bytes_read = file.size().min(progress.bytes_read + count as u64);
                Ok(count)
            }
            Input::Inner(file) => {
                buffer.copy_from_slice(&file.lock().bytes[offset as usize..][..wanted]);
                Ok(wanted)
            }
        }
    }

    fn write(&mut self, text: &[u8]) -> Result<(), Stopped> {
        let mut progress = self.run.progress.lock();
        progress.bytes_written += text.len() as u64;
        let most = match self.output {
            Some(_) => INNER_FILE_BYTES as u64,
            None => FREE_TEXT.max(progress.bytes_read.saturating_mul(MOST_EXPANSION)),
        };
        if progress.bytes_written > most {
            progress.fault.get_or_insert(ExtractError::TooLarge.into());
        }
        if progress.fault.is_some() {
            return Err(Stopped);
        }
        drop(progress);
        let Some(output) = &self.output else {
            return self.run.pipe.write(text, &self.run.cancel).map_err(|_| Stopped);
        };
        let InnerFile { bytes, charge } = &mut *output.lock();
        self.run.reserve(charge, bytes.len() + text.len())?;
        bytes.extend_from_slice(text);
        Ok(())
    }

    fn reserve_memory(&mut self, total: usize) -> Result<(), Stopped> {
        self.run.reserve(&mut self.charge, total)
    }

    fn cancel(&self) -> &Cancel {
        &self.run.cancel
    }
}
