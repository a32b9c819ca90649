//! The parser behind `outline`: it turns one file's text into its definitions.
//!
//! tree-sitter parses the text, and rules in ast-grep-outline's format say which nodes are definitions.
//! `languages` lists those rules: the library's own where they are right, and ours from `../rules`. The
//! library's walk stops two levels down, so `walk` applies them at every depth. `names`, `kinds` and
//! `extent` describe what a rule matched, and `recovery` looks again at what a syntax error spoiled. `c`
//! first takes out of C and C++ what only a preprocessor would understand.
//!
//! Reading the rules takes longer than most outlines do, so it happens at build time, and a snapshot of the
//! memory becomes the component.

mod c;
mod extent;
mod kinds;
mod languages;
mod markdown;
mod names;
mod recovery;
mod rules;
mod walk;

use std::sync::LazyLock;

use bindings::Definition;
use rules::Rules;

#[allow(clippy::undocumented_unsafe_blocks, reason = "generated")]
mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "outliner" });

    use super::Outliner;
    export!(Outliner);
}

static RULES: LazyLock<Vec<Rules>> = LazyLock::new(Rules::compile_all);

/// Wizer calls this before its snapshot.
#[unsafe(export_name = "wizer.initialize")]
extern "C" fn initialize() {
    LazyLock::force(&RULES);
}

struct Outliner;

impl bindings::Guest for Outliner {
    fn parse(language: String, mut source: String) -> Vec<Definition> {
        // Several grammars take a last line with no end for an error.
        if !source.ends_with('\n') {
            source.push('\n');
        }
        let name = match &*language {
            "markdown" => return markdown::headings(&source),
            "c-or-cpp" if c::looks_like_cpp(&source) => "cpp",
            "c-or-cpp" => "c",
            name => name,
        };
        let rules = RULES.iter().find(|rules| rules.language.name == name);
        let rules = rules.expect("the host names only these languages");
        if name == "c" {
            source = c::without_bodies(&source);
        }
        let prepared =
            rules.language.is_c_family().then(|| c::without_attribute_macros(&source, name == "cpp"));
        recovery::definitions(rules, prepared.as_deref().unwrap_or(&source), &source)
    }
}
