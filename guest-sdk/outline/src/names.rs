//! Finds the names in what a rule captured, which may be a declarator of C, a pattern or a generic type.

use tree_sitter::Node;

use crate::extent::one_line;

#[derive(Default)]
pub(crate) struct Name {
    pub(crate) text: String,
    /// The type that it belongs to though it is written outside: `Fruit` in `Fruit::peel`, or a receiver.
    pub(crate) qualifier: Option<String>,
    /// Whether a declarator makes it a function, and not a pointer to one.
    pub(crate) is_c_function: bool,
    /// Where it is written.
    pub(crate) start_byte: usize,
}

/// All that `definition` defines, given the first of them.
pub(crate) fn names(definition: Node, captured: Node, source: &str) -> Vec<Name> {
    let mut cursor = definition.walk();
    let mut pending: Vec<Node> = match definition.kind() {
        "declaration"
        | "field_declaration"
        | "constant_declaration"
        | "type_definition"
        | "const_spec"
        | "var_spec" => ["declarator", "name"]
            .into_iter()
            .flat_map(|field| definition.children_by_field_name(field, &mut cursor).collect::<Vec<_>>())
            .filter(Node::is_named)
            .collect(),
        _ => vec![captured],
    };
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        match node.kind() {
            "pattern_list" | "tuple_pattern" | "list_pattern" | "list_splat_pattern" | "array_pattern"
            | "object_pattern" | "rest_pattern" => {
                pending.extend(node.named_children(&mut node.walk()).filter(|child| !child.is_extra()));
            }
            "pair_pattern" => pending.extend(node.child_by_field_name("value")),
            "assignment_pattern" | "object_assignment_pattern" => {
                pending.extend(node.child_by_field_name("left"));
            }
            // An assignment to one of these defines nothing.
            "attribute" | "subscript" => {}
            _ => found.extend(name(node, source)),
        }
    }
    if let Some(receiver) = receiver(definition, source) {
        found.iter_mut().for_each(|name| name.qualifier = Some(receiver.clone()));
    }
    found.reverse();
    found
}

/// The name at the heart of `node`, without pointers, parameters and type arguments.
fn name(mut node: Node, source: &str) -> Option<Name> {
    let text = |node: Node| &source[node.byte_range()];
    let mut found = Name::default();
    loop {
        let field = |name: &str| node.child_by_field_name(name);
        let inner = match node.kind() {
            "function_declarator" => {
                found.is_c_function = true;
                field("declarator")
            }
            "pointer_declarator" | "array_declarator" | "init_declarator" | "pointer_type_declarator" => {
                found.is_c_function = false;
                field("declarator")
            }
            "reference_declarator" | "parenthesized_declarator" => last_named_child(node),
            "qualified_identifier" => {
                found.qualifier =
                    field("scope").and_then(|scope| name(scope, source)).map(|scope| scope.text);
                field("name")
            }
            "member_expression" => return assigned_property(node, source),
            "variable_declarator"
            | "template_function"
            | "template_method"
            | "template_type"
            | "scoped_type_identifier" => field("name"),
            "generic_type" | "reference_type" | "pointer_type" | "type" | "attributed_declarator" => {
                field("type").or_else(|| node.named_child(0))
            }
            "string" => node.named_child(0),
            _ => None,
        };
        match inner {
            Some(inner) => node = inner,
            None => break,
        }
    }
    found.start_byte = node.start_byte();
    found.text = match node.kind() {
        "operator_cast" => {
            found.is_c_function = true;
            one_line(text(node).split('(').next()?)
        }
        _ => one_line(text(node)),
    };
    (!found.text.is_empty() && found.text != "_").then_some(found)
}

fn last_named_child(node: Node) -> Option<Node> {
    node.named_children(&mut node.walk()).last()
}

/// The name that JavaScript's `object.property = function () {}` defines.
fn assigned_property(member: Node, source: &str) -> Option<Name> {
    let object = &source[member.child_by_field_name("object")?.byte_range()];
    let mut found = name(member.child_by_field_name("property")?, source)?;
    if !matches!(object, "exports" | "module.exports" | "window" | "globalThis" | "this") {
        found.qualifier = Some(one_line(object.strip_suffix(".prototype").unwrap_or(object)));
    }
    Some(found)
}

/// The type that a method of Go belongs to.
fn receiver(definition: Node, source: &str) -> Option<String> {
    let parameter = definition.child_by_field_name("receiver")?.named_child(0)?;
    Some(name(parameter.child_by_field_name("type")?, source)?.text)
}
