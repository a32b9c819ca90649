//! Blanks the macros that stand for attributes, such as `__init` or `API_EXPORT`.
//!
//! The grammar allows a declaration one word that it does not know, for the type. Given more, it takes the
//! wrong one for the name, or loses the definitions that follow. So the head of each declaration is cut
//! down to keywords, one type and the name. No byte moves, and signatures come from the text as it was.

use std::ops::Range;

use super::tokens::{is_word, tokens};

const TYPES: [&str; 11] =
    ["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "bool", "_Bool"];
const TAGS: [&str; 3] = ["struct", "union", "enum"];
const QUALIFIERS: [&str; 7] = ["static", "extern", "inline", "const", "volatile", "register", "typedef"];
/// With those above, the words of C++ that no type's name can stand before.
const CPP_STARTS: [&str; 11] = [
    "class",
    "template",
    "namespace",
    "using",
    "public",
    "protected",
    "private",
    "virtual",
    "explicit",
    "constexpr",
    "auto",
];

/// No real declaration has more items before its body.
const LONGEST_HEAD: usize = 32;

/// A token, with the parentheses that follow it if it is a word.
struct Item<'a> {
    text: &'a str,
    bytes: Range<usize>,
    arguments: Option<Vec<&'a str>>,
}

impl Item<'_> {
    fn is_keyword(&self) -> bool {
        [&TYPES[..], &TAGS, &QUALIFIERS].iter().any(|words| words.contains(&self.text))
    }

    fn is_unknown_word(&self) -> bool {
        is_word(self.text) && !self.is_keyword()
    }

    fn is_in_capitals(&self) -> bool {
        is_word(self.text) && self.text.len() > 2 && !self.text.contains(char::is_lowercase)
    }

    /// Whether its parentheses declare parameters, as those of `f(int a)` do and those of `aligned(8)` do not.
    fn has_parameters(&self) -> bool {
        let is_parameter = |pair: &[&str]| is_word(pair[0]) && (is_word(pair[1]) || pair[1] == "*");
        let declares = |tokens: &Vec<&str>| match tokens[..] {
            [] => true,
            [first, ..] => TYPES.contains(&first) || (first != "(" && tokens.windows(2).any(is_parameter)),
        };
        self.is_unknown_word() && self.arguments.as_ref().is_some_and(declares)
    }
}

pub(crate) fn without_attribute_macros(source: &str, is_cpp: bool) -> String {
    let mut blanked = source.as_bytes().to_vec();
    let mut tokens = tokens(source).peekable();
    let (mut head, mut previous_end) = (Vec::new(), ";");
    while let Some(mut bytes) = tokens.next() {
        let text = &source[bytes.clone()];
        if matches!(text, ";" | "{" | "}" | "=" | ":") {
            // What follows `=` is a value.
            let macros = match is_cpp {
                _ if previous_end == "=" => Vec::new(),
                true => in_cpp(&head, text),
                false => in_c(&head, previous_end == "}"),
            };
            let macros = macros.into_iter().flat_map(|item| item.bytes.clone());
            macros.filter(|&at| source.as_bytes()[at] != b'\n').for_each(|at| blanked[at] = b' ');
            head.clear();
            previous_end = text;
            continue;
        }
        let mut arguments = None;
        if is_word(text) && tokens.next_if(|next| &source[next.clone()] == "(").is_some() {
            let (inside, mut depth) = (arguments.insert(Vec::new()), 1);
            // A parenthesis that is never closed ends with its statement.
            while let Some(next) =
                tokens.next_if(|next| depth > 0 && !matches!(&source[next.clone()], ";" | "{"))
            {
                bytes.end = next.end;
                let token = &source[next];
                depth += i32::from(token == "(") - i32::from(token == ")");
                inside.extend((depth > 0).then_some(token));
            }
        }
        head.push(Item { text, bytes, arguments });
    }
    String::from_utf8(blanked).expect("only whole tokens were blanked")
}

/// The macros in the head of a declaration of C. One that `follows_a_body` may have that for its type.
fn in_c<'h, 'a>(head: &'h [Item<'a>], follows_a_body: bool) -> Vec<&'h Item<'a>> {
    // Only the first declarator is looked at, and only if it is a plain one.
    let head = head.split(|item| item.text == ",").next().unwrap_or_default();
    let is_pointer_to_function = |item: &Item| {
        item.text == "(" || item.arguments.as_ref().is_some_and(|inside| inside.first() == Some(&"*"))
    };
    if head.len() > LONGEST_HEAD || head.iter().any(is_pointer_to_function) {
        return Vec::new();
    }
    if let [only] = head {
        return Vec::from_iter((follows_a_body && only.text == "__packed").then_some(only));
    }
    let is_tag = |at: usize| at > 0 && TAGS.contains(&head[at - 1].text);
    let before_bounds = head.iter().position(|item| item.text == "[").unwrap_or(head.len());
    let unknown = || (0..head.len()).filter(|&at| head[at].is_unknown_word() && !is_tag(at));
    let has_type =
        |end: usize| head[..end].iter().any(|item| TYPES.contains(&item.text) || TAGS.contains(&item.text));
    let may_be_name = |&at: &usize| has_type(at) || unknown().next().is_some_and(|first| first < at);
    let plain = || unknown().filter(|&at| at < before_bounds && head[at].arguments.is_none());
    let is_ordinary = |&at: &usize| !head[at].text.starts_with("__") && !head[at].is_in_capitals();
    let functions = || unknown().filter(|&at| at < before_bounds && head[at].has_parameters());
    let name = (functions().rfind(is_ordinary).or_else(|| functions().next()))
        .or_else(|| plain().rfind(is_ordinary).filter(may_be_name));
    let Some(name) = name else { return Vec::new() };
    // With no parameters that say so, `int f(a)` or `T x(y)` may still be what is declared.
    if !head[name].has_parameters() && unknown().any(|at| head[at].arguments.is_some() && is_ordinary(&at)) {
        return Vec::new();
    }
    let its_type = unknown().rfind(|&at| at < name && !has_type(name));
    let after_bounds = head.iter().rposition(|item| item.text == "]").unwrap_or(before_bounds);
    let is_macro =
        |&at: &usize| at != name && Some(at) != its_type && !(before_bounds..after_bounds).contains(&at);
    unknown().filter(is_macro).map(|at| &head[at]).collect()
}

/// The macros in a head of C++ that ends with the mark `end`.
fn in_cpp<'h, 'a>(head: &'h [Item<'a>], end: &str) -> Vec<&'h Item<'a>> {
    let is_start = |item: &Item| {
        (item.is_keyword() && !matches!(item.text, "const" | "volatile")) || CPP_STARTS.contains(&item.text)
    };
    let mut macros = Vec::new();
    let mut at = 0;
    while at < head.len() {
        let run = head[at..].iter().take_while(|item| item.is_in_capitals()).count();
        let follows_class =
            at > 0 && matches!(head[at - 1].text, "class" | "struct") && matches!(end, "{" | ":");
        let is_macro =
            |next: &Item| is_start(next) || (follows_class && next.is_unknown_word() && next.text != "final");
        let is_trailing = run > 0 && at + run == head.len() && ends_with_a_name(&head[..at], &head[at]);
        if head.get(at + run).is_some_and(is_macro) || is_trailing {
            macros.extend(&head[at..at + run]);
        }
        at += run.max(1);
    }
    macros
}

/// Whether `head` has had its type and its name, so that `next` is as in `void lock() ACQUIRES(mutex)` or
/// `int count GUARDED_BY(mutex)`.
fn ends_with_a_name(head: &[Item], next: &Item) -> bool {
    let is_type = |item: &Item| {
        item.is_unknown_word() || TYPES.contains(&item.text) || matches!(item.text, "*" | "&" | ">")
    };
    match head {
        [rest @ .., last] if matches!(last.text, "const" | "noexcept" | "override") => {
            rest.last().is_some_and(|item| item.has_parameters() || item.text == "const")
        }
        [.., last] if last.has_parameters() && !last.is_in_capitals() => true,
        [.., its_type, name] => {
            let is_specifier = CPP_STARTS.contains(&its_type.text) || its_type.is_in_capitals();
            is_type(its_type) && !is_specifier && name.is_unknown_word() && next.arguments.is_some()
        }
        _ => false,
    }
}
