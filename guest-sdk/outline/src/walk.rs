//! Walks a syntax tree, and lists what the rules match in it, each under the definition that holds it.
//!
//! Functions and types are listed wherever they are. Variables, fields and the methods of unnamed objects
//! are left out where they are local to a function.

use std::ops::Range;

use ast_grep_language::SupportLang;
use tree_sitter::Node;

use crate::bindings::Definition;
use crate::extent;
use crate::kinds::{Kind, Matched};
use crate::names::names;
use crate::rules::{Rules, Tree};

pub(crate) struct Found {
    pub(crate) definition: Definition,
    pub(crate) kind: Kind,
    pub(crate) start_byte: usize,
    /// Where its name is written, which tells it from every other definition.
    pub(crate) name_byte: usize,
    /// Whether it, or the outermost definition that holds it, starts in the first column.
    pub(crate) is_at_margin: bool,
    /// Whether it holds no syntax error.
    pub(crate) is_whole: bool,
    /// Whether it comes from the parse of a piece, and not of the file.
    pub(crate) is_recovered: bool,
}

/// Text in which a syntax error may have hidden definitions.
pub(crate) struct Damage {
    pub(crate) bytes: Range<usize>,
    /// The name of the namespace that holds it.
    pub(crate) namespace: Option<String>,
}

#[derive(Default)]
pub(crate) struct Walked {
    pub(crate) found: Vec<Found>,
    /// In order, and none inside another.
    pub(crate) damage: Vec<Damage>,
}

/// What a node inherits from those above it.
#[derive(Clone, Copy, Default)]
struct Scope<'t> {
    /// The nearest definition, as a place in [`Walked::found`].
    parent: Option<usize>,
    is_local: bool,
    is_damaged: bool,
    /// The outermost of the wrappers that are directly above.
    wrapper: Option<Node<'t>>,
}

struct Walk<'t> {
    rules: &'t Rules,
    tree: &'t Tree,
    written: &'t str,
    walked: Walked,
}

/// `written` is the tree's text before any of it was blanked.
pub(crate) fn walk(rules: &Rules, tree: &Tree, written: &str) -> Walked {
    let mut walk = Walk { rules, tree, written, walked: Walked::default() };
    let mut cursor = tree.root().get_inner_node().walk();
    // A stack and no recursion, since an expression can nest without bound.
    let (mut scope, mut above) = (Scope::default(), Vec::new());
    loop {
        if let Some(inner) = walk.visit(cursor.node(), scope)
            && cursor.goto_first_child()
        {
            above.push(std::mem::replace(&mut scope, inner));
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(outer) = above.pop() else { return walk.walked };
            cursor.goto_parent();
            scope = outer;
        }
    }
}

impl<'t> Walk<'t> {
    /// The scope of the node's children, or None if they need no visit.
    fn visit(&mut self, node: Node<'t>, scope: Scope<'t>) -> Option<Scope<'t>> {
        if !node.is_named() {
            return None;
        }
        let mut inner = Scope { wrapper: None, ..scope };
        let Some(node_kind) = self.rules.kind_of(node) else {
            self.note_damage(node, scope, &mut inner);
            return Some(inner);
        };
        if node_kind.is_opaque && !node.has_error() {
            return None;
        }
        inner.is_local |= node_kind.is_local_scope;
        if node_kind.is_wrapper {
            inner.wrapper = scope.wrapper.or(Some(node));
        }
        let kind = self.add_definitions(node, scope);
        // A variable's type may be defined beside it, and is not its member.
        if let Some(kind) = kind.filter(|_| !is_beside_its_type(node, kind)) {
            inner.parent = Some(self.walked.found.len() - 1);
            inner.is_local = kind.is_callable();
        }
        if node.has_error() && (node_kind.is_opaque || kind.is_some_and(|kind| !kind.is_namespace())) {
            self.note_damage(node, scope, &mut inner);
        }
        // Most bodies of C have been emptied, and the rest must give the same rows.
        (!(inner.is_local && self.rules.language.grammar == SupportLang::C)).then_some(inner)
    }

    fn note_damage(&mut self, node: Node, scope: Scope, inner: &mut Scope) {
        if !scope.is_damaged {
            let namespace = scope.parent.map(|place| self.walked.found[place].definition.name.clone());
            self.walked.damage.push(Damage { bytes: node.byte_range(), namespace });
            inner.is_damaged = true;
        }
    }

    /// Adds what `node` defines, and gives the kind of the last.
    fn add_definitions(&mut self, node: Node<'t>, scope: Scope<'t>) -> Option<Kind> {
        let (symbol_type, captured) = self.rules.matching(self.tree, node)?;
        let source = self.tree.source();
        let matched = Matched { symbol_type, node, outer: scope.wrapper.unwrap_or(node), source };
        let start = if matched.is_first() { matched.outer } else { node };
        let is_python = self.rules.language.grammar == SupportLang::Python;
        let mut last = None;
        for name in names(node, captured, source) {
            let parent = scope.parent.map(|place| &self.walked.found[place]);
            let owner = parent.filter(|parent| parent.kind.is_type() && !scope.is_local);
            let kind = matched.kind(&name, owner.map(|owner| &*owner.definition.name));
            let is_stray_field = kind == Kind::Field && owner.is_none() && name.qualifier.is_none();
            let is_listed = match self.rules.language.grammar {
                _ if !scope.is_local || kind.is_type() => true,
                // In a body, a loop that is a macro looks like a function.
                SupportLang::C | SupportLang::Cpp => false,
                // Those of an anonymous class.
                SupportLang::Java => kind == Kind::Method,
                _ => kind.is_listed_when_local() || name.qualifier.is_some(),
            };
            if is_stray_field || !is_listed {
                continue;
            }
            let definition = Definition {
                signature: extent::signature(&matched, self.written, &name, kind),
                name: name.text,
                kind: kind.as_str().into(),
                parent: name.qualifier.or_else(|| parent.map(|parent| parent.definition.name.clone())),
                line: start.start_position().row as u32 + 1,
                end_line: extent::end_line(node, is_python),
            };
            let is_at_margin = parent.map_or_else(
                || extent::is_at_margin(start, source, self.written),
                |parent| parent.is_at_margin,
            );
            let (start_byte, name_byte) = (start.start_byte(), name.start_byte);
            self.walked.found.push(Found {
                definition,
                kind,
                start_byte,
                name_byte,
                is_at_margin,
                is_whole: !node.has_error(),
                is_recovered: false,
            });
            last = Some(kind);
        }
        last
    }
}

/// Whether `node` is a declaration of C whose name is not that of the type that it starts with.
fn is_beside_its_type(node: Node, kind: Option<Kind>) -> bool {
    match node.kind() {
        "declaration" | "field_declaration" => node.child_by_field_name("declarator").is_some(),
        "type_definition" => kind == Some(Kind::Type),
        // Python's `a = b = 1`.
        "assignment" => true,
        _ => false,
    }
}
