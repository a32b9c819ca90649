//! The threads that call providers, which all of a process's stores share.
//!
//! A call that finds no idle thread gets a new one, so one that hangs holds up no other. Each store bounds
//! its own calls. Threads are reused because a provider may keep a connection for each.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::per_process::PerProcess;

/// A thread ends once it has had no call for this long.
const IDLE_TIME: Duration = Duration::from_millis(250);
/// As a main thread has, since a provider may be an interpreter's code.
const STACK_BYTES: usize = 8 << 20;

static POOL: PerProcess<Pool> = PerProcess::new();

type Task = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Pool {
    queue: Mutex<Queue>,
    has_task: Condvar,
}

#[derive(Default)]
struct Queue {
    /// Never more than there are idle threads.
    tasks: VecDeque<Task>,
    idle_threads: usize,
}

/// Starts `task` on another thread.
pub(super) fn spawn(task: Task) -> std::io::Result<()> {
    let pool = POOL.get_or_make(|| std::io::Result::Ok(Arc::default()))?;
    let mut queue = pool.queue.lock();
    if queue.tasks.len() < queue.idle_threads {
        queue.tasks.push_back(task);
        pool.has_task.notify_one();
        return Ok(());
    }
    drop(queue);
    let builder = std::thread::Builder::new().name("transom-provider".into()).stack_size(STACK_BYTES);
    builder.spawn(move || pool.work(task)).map(drop)
}

impl Pool {
    fn work(&self, first: Task) {
        first();
        let mut queue = self.queue.lock();
        loop {
            queue.idle_threads += 1;
            self.has_task.wait_while_for(&mut queue, |queue| queue.tasks.is_empty(), IDLE_TIME);
            queue.idle_threads -= 1;
            let Some(task) = queue.tasks.pop_front() else { return };
            MutexGuard::unlocked(&mut queue, task);
        }
    }
}
