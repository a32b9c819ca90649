//! Compiles each language's rules, and finds the one that matches a node.

use ast_grep_core::Matcher;
use ast_grep_core::matcher::MatcherExt;
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use ast_grep_language::SupportLang;
use ast_grep_outline::DEFAULT_OUTLINE_RULES;
use ast_grep_outline::extractor::{ExtractorCommon, SerializableOutlineRule, parse_outline_rules};
use ast_grep_outline::model::SymbolType;
use ast_grep_outline::options::OutlineEntryDetail;
use tree_sitter::Node;

use crate::languages::{LANGUAGES, Language};

pub(crate) type Tree = ast_grep_core::AstGrep<StrDoc<SupportLang>>;

/// What the walk does at one kind of node.
#[derive(Clone, Default)]
pub(crate) struct NodeKind {
    /// The rules that may match it, as places in [`Rules::extractors`].
    rules: Vec<usize>,
    pub(crate) is_local_scope: bool,
    pub(crate) is_opaque: bool,
    pub(crate) is_wrapper: bool,
}

pub(crate) struct Rules {
    pub(crate) language: &'static Language,
    extractors: Vec<ExtractorCommon<SupportLang>>,
    /// By the grammar's id for the kind.
    kinds: Vec<NodeKind>,
}

impl Rules {
    /// This runs at build time, so a rule that is wrong fails the build.
    pub(crate) fn compile_all() -> Vec<Self> {
        let library = parse(DEFAULT_OUTLINE_RULES);
        LANGUAGES.iter().map(|language| Self::compile(language, &library)).collect()
    }

    fn compile(language: &'static Language, library: &[SerializableOutlineRule<SupportLang>]) -> Self {
        let own = language.own_rules.iter().flat_map(|yaml| parse(yaml));
        let chosen = language.library_rules.iter().map(|id| {
            let rule = library.iter().find(|rule| rule.common().id == *id);
            rule.unwrap_or_else(|| panic!("the library has no rule {id}")).clone()
        });
        let extractors: Vec<_> = own.chain(chosen).map(|rule| extractor(&rule, language)).collect();

        let grammar = language.grammar.get_ts_language();
        let mut kinds: Vec<_> = (0..grammar.node_kind_count() as u16)
            .map(|id| {
                let name = grammar.node_kind_for_id(id).unwrap_or_default();
                NodeKind {
                    rules: Vec::new(),
                    is_local_scope: language.local_scopes.contains(&name),
                    is_opaque: language.opaque.contains(&name),
                    is_wrapper: language.wrappers.contains(&name),
                }
            })
            .collect();
        for (place, extractor) in extractors.iter().enumerate() {
            for id in &extractor.rule.matcher.potential_kinds().expect("each rule names its kinds") {
                kinds[id].rules.push(place);
            }
        }
        Self { language, extractors, kinds }
    }

    pub(crate) fn parse(&self, source: &str) -> Tree {
        self.language.grammar.ast_grep(source)
    }

    /// None for a syntax error, which the grammar does not count among its kinds.
    pub(crate) fn kind_of(&self, node: Node) -> Option<&NodeKind> {
        self.kinds.get(usize::from(node.kind_id()))
    }

    /// What the first matching rule takes `node` for, and the node that it captured as `$NAME`.
    pub(crate) fn matching<'t>(&self, tree: &'t Tree, node: Node<'t>) -> Option<(SymbolType, Node<'t>)> {
        self.kind_of(node)?.rules.iter().map(|&place| &self.extractors[place]).find_map(|extractor| {
            let found = extractor.rule.matcher.match_node(tree.adopt(node))?;
            Some((extractor.symbol_type, found.get_env().get_match("NAME")?.get_inner_node()))
        })
    }
}

fn parse(yaml: &str) -> Vec<SerializableOutlineRule<SupportLang>> {
    parse_outline_rules(yaml).unwrap_or_else(|error| panic!("the rules do not parse: {error}"))
}

fn extractor(
    rule: &SerializableOutlineRule<SupportLang>,
    language: &Language,
) -> ExtractorCommon<SupportLang> {
    let mut common = rule.common().clone();
    // Related grammars share rules.
    common.language = language.grammar;
    // The library makes signatures by running regexes over whole bodies. `extent` makes ours.
    common.matcher.transform = None;
    ExtractorCommon::try_from(common, &Default::default(), OutlineEntryDetail::Name).unwrap_or_else(|error| {
        panic!("the rule {} fails for {}: {error:?}", rule.common().id, language.name)
    })
}
