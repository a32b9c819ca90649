//! The glob dialect of queries and policy.

use std::ops::Range;

use super::class::Class;
use super::wildcard::{Segment, Token};
use super::{Folding, PatternSet};
use crate::{Error, limits};

/// A parsed glob, split into the directories that it names and the pattern under them.
#[derive(Debug)]
pub(crate) struct Glob {
    text: String,
    units: Vec<char>,
    /// It starts with `/`.
    pub(crate) absolute: bool,
    /// It has a `/` other than a trailing one.
    pub(crate) anchored: bool,
    /// It ends with `/`.
    pub(crate) dirs_only: bool,
    /// The leading literal directories, `..` included.
    pub(crate) leading: Vec<String>,
    /// The rest, never empty.
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
struct Piece {
    kind: PieceKind,
    /// Where it stands in the pattern, in characters.
    span: Range<usize>,
    /// It is a whole segment that more follow.
    is_directory: bool,
}

#[derive(Clone, Debug)]
enum PieceKind {
    Token(Token),
    Braces(Vec<Vec<Piece>>),
}

impl Piece {
    fn unit(&self) -> Option<char> {
        match self.kind {
            PieceKind::Token(Token::Unit(unit)) => Some(unit),
            _ => None,
        }
    }

    fn is_slash(&self) -> bool {
        self.unit() == Some('/')
    }

    /// Whether it is braces that can stand for more than one name, or for none.
    fn spans_names(&self) -> bool {
        let PieceKind::Braces(arms) = &self.kind else { return false };
        let is_star = |piece: &Piece| matches!(piece.kind, PieceKind::Token(Token::Star));
        arms.iter().any(|arm| {
            (arm.len() > 1 && arm.iter().all(is_star))
                || (self.is_directory && matches!(literal(arm).as_deref(), Some("" | "." | "..")))
                || arm.iter().any(|piece| piece.is_slash() || piece.spans_names())
        })
    }
}

fn literal<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Option<String> {
    pieces.into_iter().map(Piece::unit).collect()
}

/// What is left of the budget for expanding braces, which one list of globs shares.
pub(crate) struct Expansion(usize);

impl Default for Expansion {
    fn default() -> Self {
        Self(limits::GLOB_EXPANSION.value)
    }
}

impl Expansion {
    /// For rules that the workspace wrote. A query may hold those of many directories at once.
    pub(crate) fn in_step_with(text_bytes: usize) -> Self {
        Self((1024 + 32 * text_bytes).min(limits::GLOB_EXPANSION.value))
    }

    pub(crate) fn spend(&mut self, amount: usize) -> Result<(), Error> {
        self.0 = self.0.checked_sub(amount).ok_or(limits::GLOB_EXPANSION.exceeded())?;
        Ok(())
    }

    /// Every reading of `pieces`, with the braces that `opens` picks replaced by their arms.
    fn expand<'a>(
        &mut self,
        pieces: &[&'a Piece],
        opens: fn(&Piece) -> bool,
    ) -> Result<Vec<Vec<&'a Piece>>, Error> {
        let mut readings = vec![Vec::new()];
        for &piece in pieces {
            match &piece.kind {
                PieceKind::Braces(arms) if opens(piece) => {
                    let mut longer = Vec::new();
                    for arm in arms {
                        for tail in self.expand(&arm.iter().collect::<Vec<_>>(), opens)? {
                            for head in &readings {
                                self.spend(head.len() + tail.len() + 4)?;
                                longer.push([&head[..], &tail].concat());
                            }
                        }
                    }
                    readings = longer;
                }
                kind => {
                    let size = match kind {
                        PieceKind::Token(Token::Class(class)) => class.size(),
                        PieceKind::Token(_) => 1,
                        PieceKind::Braces(_) => piece.span.len(),
                    };
                    self.spend(size * readings.len())?;
                    readings.iter_mut().for_each(|reading| reading.push(piece));
                }
            }
        }
        Ok(readings)
    }
}

struct Parser<'a> {
    text: &'a str,
    units: &'a [char],
    at: usize,
}

impl Parser<'_> {
    fn fail(&self, at: usize, why: &str) -> Error {
        let offset = self.text.char_indices().nth(at).map(|(offset, _)| offset);
        Error::invalid_pattern(self.text, offset, why)
    }

    /// Reads to the end of the pattern or, inside braces, of the arm.
    fn sequence(&mut self, depth: usize) -> Result<Vec<Piece>, Error> {
        limits::GLOB_DEPTH.check(depth)?;
        let mut pieces = Vec::new();
        while let Some(&unit) = self.units.get(self.at) {
            if depth > 0 && matches!(unit, ',' | '}') {
                break;
            }
            let start = self.at;
            self.at += 1;
            let kind = match unit {
                '{' => PieceKind::Braces(self.arms(start, depth)?),
                _ => PieceKind::Token(self.token(start)?),
            };
            let is_directory =
                pieces.last().is_none_or(Piece::is_slash) && self.units.get(self.at) == Some(&'/');
            pieces.push(Piece { kind, span: start..self.at, is_directory });
        }
        Ok(pieces)
    }

    fn arms(&mut self, open: usize, depth: usize) -> Result<Vec<Vec<Piece>>, Error> {
        let mut arms = Vec::new();
        loop {
            arms.push(self.sequence(depth + 1)?);
            self.at += 1;
            match self.units.get(self.at - 1) {
                Some('}') => return Ok(arms),
                Some(_) => {}
                None => return Err(self.fail(open, r"`{` is never closed; write `\{` for the character")),
            }
        }
    }

    fn token(&mut self, start: usize) -> Result<Token, Error> {
        let after = &self.units[self.at..];
        let (token, length) = match self.units[start] {
            '*' => (Token::Star, 0),
            '?' => (Token::One, 0),
            '\0' => return Err(self.fail(start, "no name holds a NUL")),
            '\\' => match after.first() {
                Some(&unit) => (Token::Unit(unit), 1),
                None => return Err(self.fail(start, r"`\` escapes nothing; write `\\` for the character")),
            },
            '[' => match Class::parse(after) {
                // A backward range among other members is let by: `[user-id]` is a common name.
                Some((class, _)) if class.is_one_backward_range => {
                    return Err(self.fail(start, "the range runs backwards"));
                }
                Some((class, length)) => (Token::Class(class), length),
                None => {
                    return Err(self.fail(start, r"`[` starts no valid class; write `\[` for the character"));
                }
            },
            unit => (Token::Unit(unit), 0),
        };
        self.at += length;
        Ok(token)
    }
}

impl Glob {
    pub(crate) fn parse(text: &str) -> Result<Self, Error> {
        limits::GLOB_BYTES.check(text.len())?;
        let mut units: Vec<char> = text.chars().collect();
        let mut all = Parser { text, units: &units, at: 0 }.sequence(0)?;
        if !text.is_ascii() {
            // A class must see a letter and its accent as one character.
            let composed = Folding::Composed.fold(text);
            units = composed.chars().collect();
            all = Parser { text: &composed, units: &units, at: 0 }.sequence(0)?;
        }
        let absolute = all.first().is_some_and(Piece::is_slash);
        let dirs_only = all.last().is_some_and(Piece::is_slash);
        while all.pop_if(|piece| piece.is_slash()).is_some() {}
        let anchored = text.trim_end_matches('/').contains('/');

        let mut leading = Vec::new();
        let mut rest = &all[..];
        while let Some(slash) = rest.iter().position(Piece::is_slash)
            && literal(&rest[..slash]).is_some()
        {
            leading.extend(literal(&rest[..slash]).filter(|name| !matches!(&**name, "" | ".")));
            rest = &rest[slash + 1..];
        }
        if literal(rest).is_some_and(|name| matches!(&*name, "" | ".")) {
            return Err(Error::invalid_pattern(text, None, "it names no entry; `*` matches all"));
        }
        Ok(Self { text: text.into(), absolute, anchored, dirs_only, leading, pieces: rest.into(), units })
    }

    /// As it was written.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The name after the leading directories, if the whole glob is literal.
    pub(crate) fn literal_name(&self) -> Option<String> {
        literal(&self.pieces)
    }

    /// The directories that it names before any wildcard, for each reading of the braces among them.
    pub(crate) fn named_directories(&self, budget: &mut Expansion) -> Result<Vec<Vec<String>>, Error> {
        let is_wild = |piece: &Piece| matches!(piece.kind, PieceKind::Token(_)) && piece.unit().is_none();
        let tame = &self.pieces[..self.pieces.iter().position(is_wild).unwrap_or(self.pieces.len())];
        let Some(last) = tame.iter().rposition(|piece| piece.is_slash() || piece.spans_names()) else {
            return Ok(vec![self.leading.clone()]);
        };
        let readings = budget.expand(&tame[..=last].iter().collect::<Vec<_>>(), |_| true)?;
        budget.spend(readings.len() * self.leading.iter().map(|name| name.len() + 1).sum::<usize>())?;
        let directories = |reading: &Vec<&Piece>| {
            let mut names: Vec<_> = reading.split(|piece| piece.is_slash()).collect();
            names.pop();
            let names = names.into_iter().map_while(|name| literal(name.iter().copied()));
            self.leading
                .iter()
                .cloned()
                .chain(names.filter(|name| !matches!(&**name, "" | "." | "..")))
                .collect()
        };
        Ok(readings.iter().filter(|_| self.anchored).map(directories).collect())
    }

    /// The leading directories as a path from `base`, with `..` taken as spelled.
    pub(crate) fn leading_from(&self, base: &str) -> Result<String, Error> {
        let base = if self.absolute { "" } else { base };
        let mut names: Vec<&str> = crate::path::names(base).collect();
        for name in &self.leading {
            if name != ".." {
                names.push(name);
            } else if names.pop().is_none() {
                return Err(Error::outside_root(&self.text));
            }
        }
        Ok(names.join("/"))
    }

    /// Adds the glob as the set's next rule, with `dir` standing for its leading directories.
    pub(crate) fn add_to(
        &self,
        set: &mut PatternSet,
        dir: &str,
        negated: bool,
        budget: &mut Expansion,
    ) -> Result<(), Error> {
        let text = if negated { format!("!{}", self.text) } else { self.text.clone() };
        let rule = set.add_rule(&text, negated);
        for reading in budget.expand(&self.pieces.iter().collect::<Vec<_>>(), Piece::spans_names)? {
            let mut segments = Vec::new();
            for name in reading.split(|piece| piece.is_slash()) {
                match literal(name.iter().copied()).as_deref() {
                    Some("" | ".") => {}
                    Some("..") => {
                        let why = "`..` works only among the leading directories";
                        return Err(Error::invalid_pattern(&self.text, None, why));
                    }
                    _ => segments.push(self.segment(name, budget)?),
                }
            }
            budget.spend(dir.len())?;
            let dirs_only = self.dirs_only || reading.last().is_some_and(|piece| piece.is_slash());
            set.insert(rule, self.anchored.then_some(dir), &segments, dirs_only);
        }
        Ok(())
    }

    fn segment(&self, name: &[&Piece], budget: &mut Expansion) -> Result<Segment, Error> {
        let tokens = |reading: &[&Piece]| -> Vec<Token> {
            let token = |piece: &&Piece| match &piece.kind {
                PieceKind::Token(token) => Some(token.clone()),
                PieceKind::Braces(_) => None,
            };
            reading.iter().filter_map(token).collect()
        };
        let bracketed = |piece: &&Piece| matches!(self.units[piece.span.start], '[' | '{');
        if !name.iter().any(bracketed) {
            return Ok(Segment::new(tokens(name)));
        }
        let readings = budget.expand(name, |_| true)?;
        let spelled = name.iter().flat_map(|piece| &self.units[piece.span.clone()]);
        let spelled = spelled.map(|&unit| Token::Unit(unit)).collect();
        Ok(Segment::Name(readings.iter().map(|reading| tokens(reading)).chain([spelled]).collect()))
    }
}
