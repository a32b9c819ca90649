//! Runs the library's automata a byte at a time, so that a long search can be interrupted.
//!
//! The library's own searches cannot be, and a hostile pattern on a long line takes them hours. Here a lazy
//! DFA runs forward to find where a match ends, and a second runs backward to find where it starts. If either
//! gives up, the NFA is simulated instead, which is slower but always answers. All of them check the deadline
//! in proportion to the work that they have done.

use std::ops::Range;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{self, DFA};
use regex_automata::nfa::thompson::{self, NFA, State, WhichCaptures};
use regex_automata::util::primitives::StateID;
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::Hir;

use crate::cancel::PacedCancel;
use crate::{Error, limits};

pub(super) const CACHE_BYTES: usize = 8 << 20;

pub(super) struct Stepwise {
    nfa: NFA,
    /// Forward and reverse. None if the pattern is too large for them.
    dfas: Option<[DFA; 2]>,
    size: usize,
}

pub(super) struct Cache {
    dfas: Option<[dfa::Cache; 2]>,
    /// For each state of the NFA, the last step at which it was reached.
    reached: Vec<u64>,
    step: u64,
}

enum DfaError {
    /// The DFA met a Unicode word boundary that it cannot decide.
    GaveUp,
    Stopped(Error),
}

impl Stepwise {
    pub(super) fn new(hir: &Hir, size: usize) -> Result<Self, Error> {
        let compile = |reverse| {
            let config =
                thompson::Config::new().which_captures(WhichCaptures::None).utf8(false).reverse(reverse);
            let nfa = thompson::Compiler::new().configure(config).build_from_hir(hir);
            nfa.map_err(|_| limits::REGEX_PROGRAM.exceeded())
        };
        let determinize = |nfa: NFA, kind| {
            let config =
                DFA::config().match_kind(kind).unicode_word_boundary(true).cache_capacity(CACHE_BYTES);
            DFA::builder().configure(config).build_from_nfa(nfa).ok()
        };
        let nfa = compile(false)?;
        let dfas = determinize(nfa.clone(), MatchKind::LeftmostFirst)
            .zip(determinize(compile(true)?, MatchKind::All));
        Ok(Self { nfa, dfas: dfas.map(Into::into), size })
    }

    pub(super) fn cache(&self) -> Cache {
        let dfas = self.dfas.as_ref().map(|dfas| dfas.each_ref().map(DFA::create_cache));
        Cache { dfas, reached: vec![0; self.nfa.states().len()], step: 0 }
    }

    pub(super) fn forward<'a>(&self, cache: &'a mut Cache) -> Option<(&DFA, &'a mut dfa::Cache)> {
        Some((&self.dfas.as_ref()?[0], &mut cache.dfas.as_mut()?[0]))
    }

    pub(super) fn find(
        &self,
        cache: &mut Cache,
        paced: &mut PacedCancel,
        text: &str,
        mut from: usize,
    ) -> Result<Option<Range<usize>>, Error> {
        loop {
            let found = match self.by_dfa(cache, paced, text.as_bytes(), from) {
                Ok(found) => found,
                Err(DfaError::GaveUp) => self.by_nfa(cache, paced, text.as_bytes(), from)?,
                Err(DfaError::Stopped(error)) => return Err(error),
            };
            match found {
                Some(empty) if !text.is_char_boundary(empty.start) => from = empty.start + 1,
                found => return Ok(found),
            }
        }
    }

    fn by_dfa(
        &self,
        cache: &mut Cache,
        paced: &mut PacedCancel,
        text: &[u8],
        from: usize,
    ) -> Result<Option<Range<usize>>, DfaError> {
        let (Some([forward, reverse]), Some([forward_cache, reverse_cache])) = (&self.dfas, &mut cache.dfas)
        else {
            return Err(DfaError::GaveUp);
        };
        let start = forward.start_state_forward(forward_cache, &Input::new(text).range(from..));
        let bytes = text[from..].iter().copied();
        let Some(length) = self.run(forward, forward_cache, paced, start.ok(), bytes, None)? else {
            return Ok(None);
        };
        let end = from + length;
        let input = Input::new(text).range(from..end).anchored(Anchored::Yes);
        let start = reverse.start_state_reverse(reverse_cache, &input);
        let (bytes, beyond) = (text[from..end].iter().rev().copied(), text[..from].last().copied());
        let length = self.run(reverse, reverse_cache, paced, start.ok(), bytes, beyond)?;
        Ok(Some(end - length.ok_or(DfaError::GaveUp)?..end))
    }

    /// The bytes taken at the last match. A DFA reports a match one byte late.
    fn run(
        &self,
        dfa: &DFA,
        cache: &mut dfa::Cache,
        paced: &mut PacedCancel,
        start: Option<LazyStateID>,
        bytes: impl ExactSizeIterator<Item = u8>,
        beyond: Option<u8>,
    ) -> Result<Option<usize>, DfaError> {
        let (mut state, mut last, length) = (start.ok_or(DfaError::GaveUp)?, None, bytes.len());
        for (taken, byte) in bytes.chain(beyond).enumerate() {
            if taken % 32 == 0 {
                paced.spend(self.size.saturating_mul(32)).map_err(DfaError::Stopped)?;
            }
            state = dfa.next_state(cache, state, byte).map_err(|_| DfaError::GaveUp)?;
            if state.is_tagged() {
                if state.is_match() {
                    last = Some(taken);
                } else if state.is_dead() {
                    return Ok(last);
                } else if state.is_quit() {
                    return Err(DfaError::GaveUp);
                }
            }
        }
        if beyond.is_none() && dfa.next_eoi_state(cache, state).map_err(|_| DfaError::GaveUp)?.is_match() {
            last = Some(length);
        }
        Ok(last)
    }

    /// Follows every thread of the NFA at once, in order of preference.
    fn by_nfa(
        &self,
        cache: &mut Cache,
        paced: &mut PacedCancel,
        text: &[u8],
        from: usize,
    ) -> Result<Option<Range<usize>>, Error> {
        let (mut arrivals, mut threads, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        let mut found = None;
        for at in from..=text.len() {
            arrivals.extend(found.is_none().then_some((self.nfa.start_anchored(), at)));
            if arrivals.is_empty() {
                break;
            }
            cache.step += 1;
            for (id, start) in arrivals.drain(..) {
                pending.push(id);
                while let Some(id) = pending.pop() {
                    if std::mem::replace(&mut cache.reached[id.as_usize()], cache.step) != cache.step {
                        threads.push((id, start));
                        self.follow_empty(id, text, at, &mut pending);
                    }
                }
            }
            paced.spend(4 * threads.len())?;
            for (id, start) in threads.drain(..) {
                let next = match self.nfa.state(id) {
                    State::ByteRange { trans } => trans.matches(text, at).then_some(trans.next),
                    State::Sparse(sparse) => sparse.matches(text, at),
                    State::Dense(dense) => dense.matches(text, at),
                    State::Match { .. } => {
                        found = Some(start..at);
                        break;
                    }
                    _ => None,
                };
                arrivals.extend(next.map(|next| (next, start)));
            }
        }
        Ok(found)
    }

    /// Pushes the states that `id` leads to without a byte, the preferred one last.
    fn follow_empty(&self, id: StateID, text: &[u8], at: usize, pending: &mut Vec<StateID>) {
        match self.nfa.state(id) {
            State::Look { look, next } if self.nfa.look_matcher().matches(*look, text, at) => {
                pending.push(*next)
            }
            State::Union { alternates } => pending.extend(alternates.iter().rev()),
            State::BinaryUnion { alt1, alt2 } => pending.extend([alt2, alt1]),
            State::Capture { next, .. } => pending.push(*next),
            _ => {}
        }
    }
}
