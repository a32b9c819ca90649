//! The arithmetic of a budget: who holds what, and whether a request for more is granted.
//!
//! Work that holds memory while it waits for more could wait for ever. Three rules prevent that:
//!
//! 1. Work waits only for its own kind, or for a kind that ends sooner. A guest may wait for a
//!    query, but a query never waits for a guest, which may be the very one that asked it.
//! 2. Once a kind of work fills most of its room, one of them gets *priority*, and the others stop
//!    growing until it ends. So one can finish, rather than all getting stuck halfway.
//! 3. Nothing waits for work that is itself waiting. It is refused instead.

/// A query this small never waits for the one that has priority.
const SMALL_QUERY: usize = 1 << 20;
/// Only queries may use this last fraction of a budget, so that a full host still answers them.
const QUERY_RESERVE: usize = 8;

/// What memory is held for, from the longest lived to the shortest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// State that stays between calls, such as an index or an idle interpreter. It never waits.
    Kept,
    /// A guest that is running, and that may grow to `most` bytes.
    Run {
        /// The guest's own limit.
        most: usize,
    },
    /// A query, or an answer that is on its way to the caller.
    Query,
}

impl Purpose {
    fn rank(self) -> usize {
        match self {
            Self::Kept => 0,
            Self::Run { .. } => 1,
            Self::Query => 2,
        }
    }
}

/// One holder's line in the ledger.
#[derive(Debug)]
pub(super) struct Account {
    pub(super) purpose: Purpose,
    pub(super) bytes: usize,
    has_priority: bool,
    is_waiting: bool,
}

impl Account {
    pub(super) fn new(purpose: Purpose) -> Self {
        Self { purpose, bytes: 0, has_priority: false, is_waiting: false }
    }
}

/// The answer to a request for more memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decision {
    Granted,
    /// Work that is under way will give enough back.
    Wait,
    /// Only dropping kept state could make room.
    Full,
    /// It would not fit in an empty budget.
    TooLarge,
}

/// What all the holders of one kind have.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    bytes: usize,
    /// The part of `bytes` whose holders are waiting for more.
    waiting_bytes: usize,
    priority_is_taken: bool,
}

#[derive(Debug)]
pub(super) struct Ledger {
    limit: usize,
    kinds: [Totals; 3],
}

impl Ledger {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, kinds: Default::default() }
    }

    pub(super) fn used(&self) -> usize {
        self.kinds.iter().map(|kind| kind.bytes).sum()
    }

    /// Decides on `more` bytes for `account`, and records the result.
    pub(super) fn request(&mut self, account: &mut Account, more: usize) -> Decision {
        self.set_waiting(account, false);
        let decision = self.decide(account, more);
        match decision {
            Decision::Granted => self.set_bytes(account, account.bytes + more),
            Decision::Wait => self.set_waiting(account, true),
            Decision::Full | Decision::TooLarge => {}
        }
        decision
    }

    fn decide(&mut self, account: &mut Account, more: usize) -> Decision {
        let (rank, wanted) = (account.purpose.rank(), account.bytes.saturating_add(more));
        let ceiling = match account.purpose {
            Purpose::Query => self.limit,
            Purpose::Kept | Purpose::Run { .. } => self.limit - self.limit / QUERY_RESERVE,
        };
        if wanted > ceiling {
            return Decision::TooLarge;
        }
        let room = ceiling.saturating_sub(self.kinds[..rank].iter().map(|kind| kind.bytes).sum());
        let kind_wants = self.kinds[rank].bytes.saturating_add(more);
        let left_for_priority = match account.purpose {
            Purpose::Kept => None,
            Purpose::Run { most } => Some(most.min(room / 2)),
            Purpose::Query => (wanted > SMALL_QUERY).then_some(room / 2),
        };
        if left_for_priority.is_some_and(|left| kind_wants > room - left) && !account.has_priority {
            if std::mem::replace(&mut self.kinds[rank].priority_is_taken, true) {
                return Decision::Wait;
            }
            account.has_priority = true;
        }
        if kind_wants <= room && self.used().saturating_add(more) <= self.limit {
            return Decision::Granted;
        }
        let active: usize = self.kinds[rank..].iter().map(|kind| kind.bytes - kind.waiting_bytes).sum();
        let may_wait = account.purpose != Purpose::Kept && wanted <= room && active > account.bytes;
        if may_wait { Decision::Wait } else { Decision::Full }
    }

    pub(super) fn set_bytes(&mut self, account: &mut Account, bytes: usize) {
        self.set_waiting(account, false);
        let kind = &mut self.kinds[account.purpose.rank()];
        kind.bytes = kind.bytes - account.bytes + bytes;
        account.bytes = bytes;
    }

    pub(super) fn set_waiting(&mut self, account: &mut Account, is_waiting: bool) {
        let kind = &mut self.kinds[account.purpose.rank()];
        match (std::mem::replace(&mut account.is_waiting, is_waiting), is_waiting) {
            (false, true) => kind.waiting_bytes += account.bytes,
            (true, false) => kind.waiting_bytes -= account.bytes,
            _ => {}
        }
    }

    /// Takes an account out of the ledger, with any priority that it had.
    pub(super) fn close(&mut self, account: &mut Account) {
        self.set_bytes(account, 0);
        if std::mem::take(&mut account.has_priority) {
            self.kinds[account.purpose.rank()].priority_is_taken = false;
        }
    }
}
