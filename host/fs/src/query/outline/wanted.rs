//! Which definitions a request is for, and the word that a file must hold to have one.

use regex_syntax::is_word_character;

use crate::regex::{Matcher, Syntax};
use crate::{Definition, Error, Outline, Symbol, limits};

/// The kind that says that the definition is elsewhere.
const DECLARATION: &str = "declaration";

pub(super) struct Wanted<'a> {
    /// In lower case, if case is ignored.
    name: Option<String>,
    ignores_case: bool,
    kinds: &'a [String],
    /// Matches in each file that can define the name.
    pub(super) word: Option<Matcher>,
    /// Whether the name is one of code. A heading can hold anything that a use does.
    is_identifier: bool,
}

impl<'a> Wanted<'a> {
    pub(super) fn new(request: &'a Outline) -> Result<Self, Error> {
        limits::LIST_ITEMS.check(request.kind.len())?;
        if let Some(unknown) = request.kind.iter().find(|kind| !Symbol::KINDS.contains(&kind.as_str())) {
            let why = format!("`{unknown:.40}` is not one of {}", Symbol::KINDS.join(", "));
            return Err(Error::invalid_request("kind", why));
        }
        let (name, ignore_case) =
            (request.name.as_deref().filter(|name| !name.is_empty()), request.ignore_case);
        limits::SYMBOL_NAME_BYTES.check(name.map_or(0, str::len))?;
        // A name's words are written in its file, though perhaps not together, as in `Class.method`.
        let word = name.map(|name| {
            let longest = name.split(|letter| !is_word_character(letter)).max_by_key(|word| word.len());
            let word = longest.filter(|word| !word.is_empty());
            let syntax = Syntax { literal: true, ignore_case, word: word.is_some(), multiline: false };
            Matcher::new(word.or(name.split_whitespace().next()).unwrap_or(" "), syntax)
        });
        let is_of_identifier = |letter| is_word_character(letter) || matches!(letter, '.' | ':');
        let is_identifier = name.is_some_and(|name| name.chars().all(is_of_identifier));
        let name = name.map(|name| if ignore_case { name.to_lowercase() } else { name.into() });
        Ok(Self {
            name,
            ignores_case: ignore_case,
            kinds: &request.kind,
            word: word.transpose()?,
            is_identifier,
        })
    }

    /// Whether the word, between these two texts, is plainly no definition in any language that is parsed. Most files
    /// that hold a common name only use it, as in `= name(`, `.name(` or `struct name *`, and need no parsing.
    pub(super) fn is_only_a_use(&self, before: &str, after: &str) -> bool {
        let (before, after) = (before.trim_end_matches([' ', '\t']), after.trim_start_matches([' ', '\t']));
        let is_call = after.starts_with('(') && before.ends_with(['=', '.']);
        let follows_struct =
            || before.strip_suffix("struct").is_some_and(|rest| !rest.ends_with(is_word_character));
        self.is_identifier && (is_call || (after.starts_with('*') && follows_struct()))
    }

    pub(super) fn has_name(&self, definition: &Definition<'_>) -> bool {
        let Some(wanted) = &self.name else { return true };
        let is_named = |name: &str, parent: Option<&str>| match wanted.strip_suffix(name) {
            Some("") => true,
            Some(rest) => parent.is_some_and(|parent| matches!(rest.strip_prefix(parent), Some("." | "::"))),
            None => false,
        };
        match self.ignores_case {
            true => {
                is_named(&definition.name.to_lowercase(), definition.parent.map(str::to_lowercase).as_deref())
            }
            false => is_named(definition.name, definition.parent),
        }
    }

    pub(super) fn has_kind(&self, definition: &Definition<'_>) -> bool {
        match self.kinds {
            [] => self.name.is_none() || definition.kind != DECLARATION,
            kinds => kinds.iter().any(|kind| kind == definition.kind),
        }
    }
}
