//! The syntax of `.gitignore` and `.ignore`, whose braces are literal.

use super::class::Class;
use super::wildcard::{Segment, Token};
use super::{Folding, PatternSet, Rule, is_pattern, trim_end};

/// As in git, a line that does not parse matches nothing.
pub(crate) fn parse_gitignore(text: &str, folding: Folding) -> PatternSet {
    parse_gitignore_with(text, folding, |_, _| {})
}

/// `widen` may add to the set after each line that is not negated.
pub(crate) fn parse_gitignore_with(
    text: &str,
    folding: Folding,
    mut widen: impl FnMut(&mut PatternSet, &str),
) -> PatternSet {
    let mut set = PatternSet::new(folding);
    let lines = text.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
    for line in lines.map(|line| trim_end(line, |c| c == ' ')).filter(|line| is_pattern(line)) {
        let (negated, body) = Rule::split_negation(line);
        let (dirs_only, body) = body.strip_suffix('/').map_or((false, body), |body| (true, body));
        let anchored = body.contains('/');
        if let Some(segments) = segments(body.strip_prefix('/').unwrap_or(body), folding) {
            let rule = set.add_rule(line, negated);
            set.insert(rule, anchored.then_some(""), &segments, dirs_only);
        }
        if !negated {
            widen(&mut set, line);
        }
    }
    set
}

fn segments(body: &str, folding: Folding) -> Option<Vec<Segment>> {
    let units: Vec<char> = match folding.is_bytewise() {
        true => body.bytes().map(char::from).collect(),
        false => Folding::Composed.fold(body).chars().collect(),
    };
    let mut segments = Vec::new();
    let mut tokens = Vec::new();
    let mut rest = &units[..];
    while let Some((&unit, after)) = rest.split_first() {
        let (token, length) = match unit {
            '*' => (Token::Star, 0),
            '?' => (Token::One, 0),
            '[' => Class::parse(after).map(|(class, length)| (Token::Class(class), length))?,
            '\\' => (Token::Unit(*after.first()?), 1),
            _ => (Token::Unit(unit), 0),
        };
        rest = &after[length..];
        match token {
            Token::Unit('/') => segments.push(Segment::new(std::mem::take(&mut tokens))),
            token => tokens.push(token),
        }
    }
    segments.push(Segment::new(tokens));
    Some(segments)
}
