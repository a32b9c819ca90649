//! An extractor for a format that only these tests have: a NUL, a letter that says what to do, and the text.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use transom_fs::{ExtractError, Extraction, Extractor, WorkspaceBuilder};

/// A file whose text is `text`.
pub(super) fn packed(text: impl AsRef<[u8]>) -> Vec<u8> {
    marked(b'T', text)
}

pub(super) fn marked(letter: u8, text: impl AsRef<[u8]>) -> Vec<u8> {
    [&[0, letter], text.as_ref()].concat()
}

/// A file whose text is `piece`, so many times over.
pub(super) fn repeated(piece: &str, times: u64) -> Vec<u8> {
    marked(b'R', [&times.to_le_bytes(), piece.as_bytes()].concat())
}

#[derive(Default)]
pub(super) struct Mock {
    runs: AtomicUsize,
    pub(super) running: AtomicUsize,
    pub(super) written: AtomicUsize,
}

impl Mock {
    pub(super) fn new() -> Arc<Self> {
        Arc::default()
    }

    pub(super) fn on(self: &Arc<Self>, builder: WorkspaceBuilder) -> WorkspaceBuilder {
        builder
            .extractor(["*.{gz,xz,zst,bz2,tgz,tbz2,txz,tzst}"], self.clone())
            .extractor(["*.doc"], self.clone())
    }

    /// The extractions since this was last asked.
    pub(super) fn take_runs(&self) -> usize {
        self.runs.swap(0, SeqCst)
    }

    fn run(&self, file: &mut dyn Extraction) -> Result<(), ExtractError> {
        let mut bytes = vec![0; file.size() as usize];
        file.read_at(&mut bytes, 0)?;
        let [0, letter, text @ ..] = &bytes[..] else { return Err(ExtractError::OtherFormat) };
        let (text, times) = match letter {
            b'R' => (&text[8..], u64::from_le_bytes(text[..8].try_into().unwrap())),
            _ => (text, 1),
        };
        if *letter == b'M' {
            file.reserve_memory(1 << 40)?;
        }
        for piece in (0..times).flat_map(|_| text.chunks(50_000)) {
            file.write(piece)?;
            self.written.fetch_add(piece.len(), SeqCst);
        }
        match letter {
            b'E' => Err(ExtractError::Encrypted),
            b'N' => Err(ExtractError::NoText),
            b'A' => Err(ExtractError::Archive),
            b'D' => Err(ExtractError::Damaged("it ends\nearly".into())),
            b'S' => Err(ExtractError::TooSlow),
            b'L' => Err(ExtractError::TooLarge),
            b'U' => Err(ExtractError::Unavailable("no engine".into())),
            b'P' => panic!("the mock was told to"),
            b'H' => {
                wait_until(|| file.cancel().check().is_err());
                Err(ExtractError::TooSlow)
            }
            _ => Ok(()),
        }
    }
}

impl Extractor for Mock {
    fn identity(&self) -> &str {
        "mock"
    }

    fn extract(&self, mut file: Box<dyn Extraction>) -> Result<(), ExtractError> {
        self.runs.fetch_add(1, SeqCst);
        self.running.fetch_add(1, SeqCst);
        let result = self.run(&mut *file);
        self.running.fetch_sub(1, SeqCst);
        result
    }
}

pub(super) fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never came to hold");
        std::thread::sleep(Duration::from_millis(1));
    }
}
