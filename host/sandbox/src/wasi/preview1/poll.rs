//! Waiting. Only a clock or the standard input can make a guest wait, since files and outputs are
//! always ready. The wait is a future, so a deadline or a cancel ends it.

use std::future::pending;
use std::time::Duration;

use wasmtime::component::Resource;
use wasmtime_wasi::p2::DynInputStream;

use super::descriptors::Target;
use super::memory::{record, u32_at, u64_at};
use super::{Call, Errno, Failure, Result};
use crate::limits::OTHER_HANDLES;

const SUBSCRIPTION_BYTES: usize = 48;
const CLOCK: u8 = 0;
const READABLE: u8 = 1;
const WRITABLE: u8 = 2;
const ABSOLUTE_TIME: u8 = 1;

/// What a subscription waits for.
#[derive(Clone, Copy)]
enum Condition {
    /// This many nanoseconds from the start of the call.
    Elapsed(u64),
    /// The input stream with this handle has bytes, or has ended.
    Input(u32),
    Ready,
    Failed(Errno),
}

/// Sleeps for ever if no time is given.
pub(super) async fn sleep(nanoseconds: Option<u64>) {
    match nanoseconds {
        Some(0) => {}
        Some(nanoseconds) => tokio::time::sleep(Duration::from_nanos(nanoseconds)).await,
        None => pending().await,
    }
}

impl Call<'_> {
    fn condition(&mut self, subscription: &[u8]) -> Result<Condition> {
        let (kind, id) = (subscription[8], u32_at(subscription, 16));
        if kind == CLOCK {
            let (now, timeout) = (self.now(id)?, u64_at(subscription, 24));
            let is_absolute = subscription[40] & ABSOLUTE_TIME != 0;
            return Ok(Condition::Elapsed(if is_absolute { timeout.saturating_sub(now) } else { timeout }));
        }
        let descriptor = self.descriptors().get(id)?;
        match (kind, &descriptor.target) {
            (READABLE, Target::Input) => Ok(Condition::Input(descriptor.handle)),
            (READABLE | WRITABLE, Target::File { .. }) | (WRITABLE, Target::Output) => Ok(Condition::Ready),
            (READABLE | WRITABLE, _) => Err(Errno::BadDescriptor.into()),
            _ => Err(Errno::Invalid.into()),
        }
    }

    /// Waits until some condition holds. Says whether the input is ready, and how long it waited at least.
    async fn wait(&mut self, conditions: &[Condition]) -> Result<(bool, u64)> {
        let (mut input, mut soonest) = (None, None);
        for condition in conditions {
            match *condition {
                Condition::Input(handle) => input = Some(Resource::<DynInputStream>::new_own(handle)),
                Condition::Elapsed(time) => soonest = Some(soonest.map_or(time, |soonest| time.min(soonest))),
                Condition::Ready | Condition::Failed(_) => soonest = Some(0),
            }
        }
        let Some(input) = input else {
            sleep(soonest).await;
            return Ok((false, soonest.unwrap_or(0)));
        };
        let mut ready = self.files().table.get_mut(&input)?.ready();
        tokio::select! {
            biased;
            () = &mut ready => Ok((true, 0)),
            () = sleep(soonest) => Ok((false, soonest.unwrap_or(0))),
        }
    }

    pub(super) async fn poll_oneoff(
        &mut self,
        subscriptions: u32,
        events: u32,
        count: u32,
        out: u32,
    ) -> Result<()> {
        if !(1..=OTHER_HANDLES).contains(&(count as usize)) {
            return Err(Errno::Invalid.into());
        }
        let subscriptions = self.memory.bytes(subscriptions, count as usize * SUBSCRIPTION_BYTES)?.to_vec();
        let subscriptions = subscriptions.chunks_exact(SUBSCRIPTION_BYTES);
        let conditions = subscriptions.clone().map(|subscription| match self.condition(subscription) {
            Err(Failure::Errno(errno)) => Ok(Condition::Failed(errno)),
            other => other,
        });
        let conditions = conditions.collect::<Result<Vec<_>>>()?;
        let (has_input, waited) = self.wait(&conditions).await?;
        let met = subscriptions.zip(conditions).filter_map(|(subscription, condition)| {
            let (errno, bytes_ready) = match condition {
                Condition::Elapsed(time) if time <= waited => (0, 0),
                Condition::Input(_) if has_input => (0, 1),
                Condition::Ready => (0, 1),
                Condition::Failed(errno) => (errno as u64, 0),
                Condition::Elapsed(_) | Condition::Input(_) => return None,
            };
            Some(record(&[u64_at(subscription, 0), errno | u64::from(subscription[8]) << 16, bytes_ready, 0]))
        });
        let met: Vec<_> = met.collect();
        self.memory.write(events, &met.concat())?;
        self.memory.write_size(out, met.len())
    }
}
