//! Runs a lazy DFA over four parts of a text at once.
//!
//! A pattern with no literal to look for must step its DFA through every byte, and each step waits for the
//! load before it. Steps in separate parts do not depend on each other, so the processor overlaps their
//! waits.
//!
//! It costs each thread a second automaton and its cache, so a short search does without it. With it,
//! `\w{5}\s+\w{5}\s+\w{5}\s+\w{5}\s+\w{5}` searches the Linux tree 2.2 times as fast.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;

use crate::text::line_from;

const PARTS: usize = 4;

/// Adds a place in each matching line of `lines` to `hits`, in no order. No match may span lines,
/// and the last line must have its line end. None if the DFA gave up, and then `hits` is no use.
pub(super) fn find_lines(dfa: &DFA, cache: &mut Cache, lines: &[u8], hits: &mut Vec<usize>) -> Option<()> {
    let line_start = dfa.start_state(cache, &start::Config::new().look_behind(Some(b'\n'))).ok()?;
    // Clearing the cache voids the other parts' states.
    let clears = cache.clear_count();
    let ends: [usize; PARTS] =
        std::array::from_fn(|part| line_from(lines, (lines.len() - 1) * (part + 1) / PARTS).end);
    let mut places: [usize; PARTS] = std::array::from_fn(|part| if part == 0 { 0 } else { ends[part - 1] });
    let mut states = [line_start; PARTS];
    // This step can build a new state or report a match, which the fast loop below cannot.
    let mut checked_step = |cache: &mut Cache, state: &mut _, place: &mut usize| {
        *state = dfa.next_state(cache, *state, lines[*place]).ok()?;
        if state.is_match() {
            hits.push(*place);
            (*state, *place) = (line_start, line_from(lines, *place).end);
        } else {
            *place += 1;
        }
        (!state.is_tagged() && cache.clear_count() == clears).then_some(())
    };
    if line_start.is_tagged() {
        return None;
    }
    while let Some(length @ 1..) = (0..PARTS).map(|part| ends[part] - places[part]).min() {
        let bytes = places.map(|place| &lines[place..place + length]);
        let (mut taken, mut next) = (0, states);
        while taken < length {
            next =
                std::array::from_fn(|part| dfa.next_state_untagged(cache, states[part], bytes[part][taken]));
            if next.iter().fold(false, |any, state| any | state.is_tagged()) {
                break;
            }
            (states, taken) = (next, taken + 1);
        }
        for part in 0..PARTS {
            places[part] += taken;
            if next[part].is_tagged() {
                checked_step(cache, &mut states[part], &mut places[part])?;
            }
        }
    }
    for part in 0..PARTS {
        while places[part] < ends[part] {
            checked_step(cache, &mut states[part], &mut places[part])?;
        }
    }
    Some(())
}
