//! Bracket expressions, which both syntaxes spell alike.

use std::ops::RangeInclusive;

#[derive(Clone, Debug)]
pub(super) struct Class {
    negated: bool,
    ranges: Vec<RangeInclusive<char>>,
    /// A range such as `z-a`, which holds only its first character.
    pub(super) is_one_backward_range: bool,
}

impl Class {
    /// Parses what follows a `[`, and returns the class with the length through its `]`.
    pub(super) fn parse(units: &[char]) -> Option<(Self, usize)> {
        let negated = matches!(units.first(), Some('!' | '^'));
        let first = usize::from(negated);
        let mut ranges: Vec<RangeInclusive<char>> = Vec::new();
        let mut range_start = None;
        let mut at = first;
        loop {
            match (&units[at..], range_start.take()) {
                ([']', ..], _) if at > first => break,
                (['[', ':', rest @ ..], _) if let Some(name) = posix_name(rest) => {
                    ranges.extend(posix_ranges(&name)?.chunks(2).map(|r| r[0] as char..=r[1] as char));
                    at += name.len() + 4;
                }
                (['-', next, ..], Some(start)) if *next != ']' => {
                    let (end, length) = unit(&units[at + 1..])?;
                    ranges.push(start..=end);
                    at += 1 + length;
                }
                (rest, _) => {
                    let (single, length) = unit(rest)?;
                    ranges.push(single..=single);
                    range_start = Some(single);
                    at += length;
                }
            }
        }
        let is_one_backward_range = matches!(&ranges[..], [_, range] if range.is_empty());
        Some((Self { negated, ranges, is_one_backward_range }, at + 1))
    }

    /// Whether the class takes a character that has these two spellings.
    pub(super) fn matches(&self, spellings: [char; 2]) -> bool {
        let listed = self.ranges.iter().any(|range| spellings.iter().any(|c| range.contains(c)));
        listed != self.negated
    }

    pub(super) fn size(&self) -> usize {
        self.ranges.len()
    }
}

fn unit(units: &[char]) -> Option<(char, usize)> {
    match units {
        ['\\', rest @ ..] => Some((*rest.first()?, 2)),
        _ => Some((*units.first()?, 1)),
    }
}

/// The `name` of `name:]`.
fn posix_name(units: &[char]) -> Option<String> {
    let length = units.iter().take(16).take_while(|c| c.is_ascii_alphabetic()).count();
    units[length..].starts_with(&[':', ']']).then(|| units[..length].iter().collect())
}

/// Pairs of first and last characters.
fn posix_ranges(name: &str) -> Option<&'static [u8]> {
    Some(match name {
        "alnum" => b"09AZaz",
        "alpha" => b"AZaz",
        "blank" => b"  \t\t",
        "cntrl" => b"\x00\x1f\x7f\x7f",
        "digit" => b"09",
        "graph" => b"!~",
        "lower" => b"az",
        "print" => b" ~",
        "punct" => b"!/:@[`{~",
        "space" => b"  \t\n\r\r",
        "upper" => b"AZ",
        "xdigit" => b"09AFaf",
        _ => return None,
    })
}
