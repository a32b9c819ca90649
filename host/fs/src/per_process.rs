//! A value that all the workspaces of one process share.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// Holds a value for as long as anything uses it. A forked child has neither its parent's threads nor
/// any right to its event queue, so it gets a value of its own.
pub(crate) struct PerProcess<T>(Mutex<(u32, Weak<T>)>);

impl<T> PerProcess<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new((0, Weak::new())))
    }

    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) fn get(&self) -> Option<Arc<T>> {
        let (process, value) = self.0.lock().clone();
        value.upgrade().filter(|_| process == std::process::id())
    }

    pub(crate) fn get_or_make<E>(&self, make: impl FnOnce() -> Result<Arc<T>, E>) -> Result<Arc<T>, E> {
        let (mut held, process) = (self.0.lock(), std::process::id());
        if let Some(value) = held.1.upgrade().filter(|_| held.0 == process) {
            return Ok(value);
        }
        make().inspect(|value| *held = (process, Arc::downgrade(value)))
    }
}
