//! The kind of a definition. A rule gives one of the Language Server Protocol's, which has no word for a
//! macro or a trait, and cannot see where the definition stands. Both are put right here.

use ast_grep_outline::model::SymbolType;
use tree_sitter::Node;

use crate::extent;
use crate::names::Name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Class,
    Constant,
    Constructor,
    /// A prototype or an `extern`, which says that the definition is elsewhere.
    Declaration,
    Enum,
    Field,
    Function,
    Impl,
    Interface,
    Macro,
    Method,
    Module,
    Namespace,
    Struct,
    Trait,
    Type,
    Union,
    Variable,
    Variant,
}

impl Kind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Class => "class",
            Self::Constant => "constant",
            Self::Constructor => "constructor",
            Self::Declaration => "declaration",
            Self::Enum => "enum",
            Self::Field => "field",
            Self::Function => "function",
            Self::Impl => "impl",
            Self::Interface => "interface",
            Self::Macro => "macro",
            Self::Method => "method",
            Self::Module => "module",
            Self::Namespace => "namespace",
            Self::Struct => "struct",
            Self::Trait => "trait",
            Self::Type => "type",
            Self::Union => "union",
            Self::Variable => "variable",
            Self::Variant => "variant",
        }
    }

    /// Whether it has fields and methods.
    pub(crate) fn is_type(self) -> bool {
        use Kind::*;
        matches!(self, Class | Enum | Impl | Interface | Struct | Trait | Type | Union)
    }

    pub(crate) fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor)
    }

    pub(crate) fn is_namespace(self) -> bool {
        matches!(self, Self::Module | Self::Namespace)
    }

    /// Whether it is listed even when it is local to a function, as a type is.
    pub(crate) fn is_listed_when_local(self) -> bool {
        self.is_type() || self.is_namespace() || matches!(self, Self::Function | Self::Macro)
    }
}

/// A node that a rule matched.
pub(crate) struct Matched<'a> {
    pub(crate) symbol_type: SymbolType,
    pub(crate) node: Node<'a>,
    /// The node with the keywords before it, such as `export const`.
    pub(crate) outer: Node<'a>,
    pub(crate) source: &'a str,
}

impl Matched<'_> {
    /// Whether the keywords stand next to it, as they do not for `b` in `const a = 1, b = 2` or in a group.
    pub(crate) fn is_first(&self) -> bool {
        let before = &self.source[self.outer.start_byte()..self.node.start_byte()];
        before.trim_end_matches(' ').ends_with(char::is_alphabetic)
    }

    /// The kind of `name`, which is a member of the type `owner` if there is one.
    pub(crate) fn kind(&self, name: &Name, owner: Option<&str>) -> Kind {
        let is_constructor = match self.node.kind() {
            "method_definition" => name.text == "constructor",
            _ => name.is_c_function && name.qualifier.as_deref().or(owner) == Some(&*name.text),
        };
        match self.kind_alone(name) {
            _ if is_constructor => Kind::Constructor,
            Kind::Function if owner.is_some() || name.qualifier.is_some() => Kind::Method,
            Kind::Declaration if owner.is_some() => Kind::Method,
            Kind::Variable if owner.is_some() || name.qualifier.is_some() => Kind::Field,
            Kind::Variable if self.is_constant(name) => Kind::Constant,
            kind => kind,
        }
    }

    fn kind_alone(&self, name: &Name) -> Kind {
        let is_union = |node: Node| node.kind().starts_with("union_");
        match (self.node.kind(), self.symbol_type) {
            ("preproc_def" | "preproc_function_def" | "macro_definition", _) => Kind::Macro,
            ("trait_item", _) => Kind::Trait,
            ("impl_item", _) => Kind::Impl,
            ("type_alias_declaration", _) => Kind::Type,
            ("function_definition", _) => Kind::Function,
            ("declaration" | "field_declaration", _) if name.is_c_function => Kind::Declaration,
            ("declaration", _) if self.is_extern() => Kind::Declaration,
            (_, SymbolType::Field) if extent::function_value(self.node).is_some() => Kind::Method,
            (_, SymbolType::Struct)
                if is_union(self.node.child_by_field_name("type").unwrap_or(self.node)) =>
            {
                Kind::Union
            }
            (_, SymbolType::Struct) => Kind::Struct,
            (_, SymbolType::Class) => Kind::Class,
            (_, SymbolType::Constant) => Kind::Constant,
            (_, SymbolType::Constructor) => Kind::Constructor,
            (_, SymbolType::Enum) => Kind::Enum,
            (_, SymbolType::EnumMember) => Kind::Variant,
            (_, SymbolType::Field) => Kind::Field,
            (_, SymbolType::Function) => Kind::Function,
            (_, SymbolType::Interface) => Kind::Interface,
            (_, SymbolType::Method) => Kind::Method,
            (_, SymbolType::Module) => Kind::Module,
            (_, SymbolType::Namespace) => Kind::Namespace,
            (_, SymbolType::TypeParameter) => Kind::Type,
            _ => Kind::Variable,
        }
    }

    fn is_extern(&self) -> bool {
        let has_value =
            self.node.child_by_field_name("declarator").is_some_and(|d| d.kind() == "init_declarator");
        self.source[self.node.byte_range()].starts_with("extern ") && !has_value
    }

    fn is_constant(&self, name: &Name) -> bool {
        match self.node.kind() {
            // Python has only a convention.
            "assignment" => name.text.contains(char::is_uppercase) && !name.text.contains(char::is_lowercase),
            "variable_declarator" => {
                let keywords = &self.source[self.outer.start_byte()..self.node.start_byte()];
                keywords.split_whitespace().take(3).any(|word| word == "const")
            }
            _ => false,
        }
    }
}
