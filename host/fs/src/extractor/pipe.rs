//! Carries text from an extractor's thread to the one that reads it.
//!
//! The pipe holds little, so an extractor waits for a slow reader, and memory does not depend on the text's length.
//! Meanwhile the two threads overlap: one part of a log is searched while the next is decompressed.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::fault::Fault;
use crate::{Cancel, Error};

/// The most text that waits in a pipe.
pub(super) const CAPACITY: usize = 512 << 10;
/// How soon a waiting thread learns of a deadline.
const CANCEL_CHECK: Duration = Duration::from_millis(5);

/// How a text ended: whole, or cut short by a fault.
pub(crate) type Ending = Result<(), Fault>;

#[derive(Default)]
pub(super) struct Pipe {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    text: Vec<u8>,
    /// The reader is woken only once there is this much.
    wanted: usize,
    ending: Option<Ending>,
}

impl Pipe {
    pub(super) fn write(&self, mut text: &[u8], cancel: &Cancel) -> Result<(), Error> {
        let mut state = self.state.lock();
        while !text.is_empty() {
            cancel.check()?;
            let piece;
            (piece, text) = text.split_at(text.len().min(CAPACITY - state.text.len()));
            state.text.extend_from_slice(piece);
            if state.text.len() >= state.wanted {
                self.changed.notify_all();
            }
            if !text.is_empty() {
                self.changed.wait_for(&mut state, CANCEL_CHECK);
            }
        }
        Ok(())
    }

    pub(super) fn close(&self, ending: Ending) {
        self.state.lock().ending = Some(ending);
        self.wake();
    }

    pub(super) fn wake(&self) {
        self.changed.notify_all();
    }

    /// Waits for about `wanted` bytes, and moves all that there are to the end of `text`. Gives the ending if no more
    /// will come.
    pub(super) fn read(
        &self,
        text: &mut Vec<u8>,
        wanted: usize,
        cancel: &Cancel,
    ) -> Result<Option<Ending>, Error> {
        let mut state = self.state.lock();
        state.wanted = wanted.min(CAPACITY);
        while state.text.len() < state.wanted && state.ending.is_none() {
            cancel.check()?;
            self.changed.wait_for(&mut state, CANCEL_CHECK);
        }
        text.append(&mut state.text);
        self.wake();
        Ok(state.ending.clone())
    }
}
