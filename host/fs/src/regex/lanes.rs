//! Runs the DFA over several parts of a text at once.
//!
//! Each step of a DFA waits for the load before it. A pattern with nothing to look for first must
//! step through every byte, and independent lanes let the processor overlap those waits.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::start;

use crate::text::line_from;

const LANES: usize = 4;

/// Adds a place in each matching line of `lines` to `hits`, in no order. No match may span lines,
/// and the last line must have its line end. None if the DFA gave up, and then `hits` is no use.
pub(super) fn find_lines(dfa: &DFA, cache: &mut Cache, lines: &[u8], hits: &mut Vec<usize>) -> Option<()> {
    let line_start = dfa.start_state(cache, &start::Config::new().look_behind(Some(b'\n'))).ok()?;
    // Clearing the cache voids the other lanes' states.
    let clears = cache.clear_count();
    let ends: [usize; LANES] =
        std::array::from_fn(|lane| line_from(lines, (lines.len() - 1) * (lane + 1) / LANES).end);
    let mut places: [usize; LANES] = std::array::from_fn(|lane| if lane == 0 { 0 } else { ends[lane - 1] });
    let mut states = [line_start; LANES];
    let mut step_with_care = |cache: &mut Cache, state: &mut _, place: &mut usize| {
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
    while let Some(length @ 1..) = (0..LANES).map(|lane| ends[lane] - places[lane]).min() {
        let bytes = places.map(|place| &lines[place..place + length]);
        let (mut taken, mut next) = (0, states);
        while taken < length {
            next =
                std::array::from_fn(|lane| dfa.next_state_untagged(cache, states[lane], bytes[lane][taken]));
            if next.iter().fold(false, |any, state| any | state.is_tagged()) {
                break;
            }
            (states, taken) = (next, taken + 1);
        }
        for lane in 0..LANES {
            places[lane] += taken;
            if next[lane].is_tagged() {
                step_with_care(cache, &mut states[lane], &mut places[lane])?;
            }
        }
    }
    for lane in 0..LANES {
        while places[lane] < ends[lane] {
            step_with_care(cache, &mut states[lane], &mut places[lane])?;
        }
    }
    Some(())
}
