//! Prepares C and C++ for a grammar that has no preprocessor.

mod bodies;
mod macros;
mod tokens;

pub(crate) use bodies::without_bodies;
pub(crate) use macros::without_attribute_macros;

/// Whether a `.h` file has something that only C++ would.
pub(crate) fn looks_like_cpp(source: &str) -> bool {
    const KEYWORDS: [&str; 4] = ["class", "namespace", "template", "using"];
    let mut tokens = tokens::tokens(source).map(|token| &source[token]).peekable();
    let mut previous = ";";
    while let Some(token) = tokens.next() {
        // In C these words are free to be names, which no name follows.
        let next = tokens.peek().copied().unwrap_or_default();
        let is_keyword =
            KEYWORDS.contains(&token) && (tokens::is_word(next) || (token, next) == ("template", "<"));
        if is_keyword && !["struct", "union", "enum", ".", ">", "(", ","].contains(&previous)
            || (token, next) == ("std", ":")
        {
            return true;
        }
        previous = token;
    }
    false
}
