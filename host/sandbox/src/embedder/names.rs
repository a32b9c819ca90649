//! Which names a script can have as variables.
//!
//! A name is only ever a key among the script's globals, so a bad one could do no harm. It is refused
//! because the script could never use it.

use unicode_ident::{is_xid_continue, is_xid_start};

use crate::Language;

const NAME_BYTES: usize = 256;

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif \
    else except finally for from global if import in is lambda nonlocal not or pass raise return try while \
    with yield";
const PYTHON_RESERVED: &str = "__builtins__ __debug__";
/// Those of strict mode and of modules too.
const JAVASCRIPT_KEYWORDS: &str = "await break case catch class const continue debugger default delete do \
    else enum export extends false finally for function if implements import in instanceof interface let new \
    null package private protected public return static super switch this throw true try typeof var void \
    while with yield";
const JAVASCRIPT_RESERVED: &str = "arguments eval globalThis Infinity NaN undefined";

/// Why a script in `language` cannot have a variable of this name, if it cannot.
pub(super) fn fault(name: &str, language: Language) -> Option<String> {
    let (signs, keywords, reserved) = match language {
        Language::Python => ("_", PYTHON_KEYWORDS, PYTHON_RESERVED),
        Language::JavaScript | Language::TypeScript => ("_$", JAVASCRIPT_KEYWORDS, JAVASCRIPT_RESERVED),
    };
    let mut letters = name.chars();
    let is_identifier = letters.next().is_some_and(|first| is_xid_start(first) || signs.contains(first))
        && letters.all(|letter| is_xid_continue(letter) || signs.contains(letter));
    let is_among = |words: &str| words.split(' ').any(|word| word == name);
    if name.len() > NAME_BYTES {
        Some(format!("is longer than {NAME_BYTES} bytes"))
    } else if !is_identifier {
        Some(format!("is not an identifier in {language:?}"))
    } else if is_among(keywords) {
        Some(format!("is a keyword in {language:?}"))
    } else if is_among(reserved) {
        Some(format!("is reserved in {language:?}"))
    } else {
        None
    }
}
