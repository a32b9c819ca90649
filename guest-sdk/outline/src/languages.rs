//! What is particular to each language of code: its rules, and the nodes that the walk treats specially.

use ast_grep_language::SupportLang;

pub(crate) struct Language {
    /// What the host calls it.
    pub(crate) name: &'static str,
    pub(crate) grammar: SupportLang,
    /// Our rules, which are tried first.
    pub(crate) own_rules: &'static [&'static str],
    /// The ids of the library's rules that we use.
    pub(crate) library_rules: &'static [&'static str],
    /// Nodes that hold code but have no name, such as a lambda. A variable in one is local.
    pub(crate) local_scopes: &'static [&'static str],
    /// Nodes in which nothing is a definition, however it looks.
    pub(crate) opaque: &'static [&'static str],
    /// Nodes that add keywords to the definition inside them.
    pub(crate) wrappers: &'static [&'static str],
}

impl Language {
    pub(crate) fn is_c_family(&self) -> bool {
        matches!(self.grammar, SupportLang::C | SupportLang::Cpp)
    }
}

const C: Language = Language {
    name: "c",
    grammar: SupportLang::C,
    own_rules: &[include_str!("../rules/c.yml")],
    library_rules: &["c-enum-member"],
    local_scopes: &["compound_statement", "for_statement"],
    opaque: &["parameter_list", "initializer_list", "argument_list"],
    wrappers: &[],
};

const CPP: Language = Language {
    name: "cpp",
    grammar: SupportLang::Cpp,
    own_rules: &[C.own_rules[0], include_str!("../rules/cpp.yml")],
    library_rules: &["cpp-enum-member", "cpp-concept"],
    opaque: &[
        "parameter_list",
        "initializer_list",
        "argument_list",
        "template_parameter_list",
        "friend_declaration",
    ],
    ..C
};

const GO: Language = Language {
    name: "go",
    grammar: SupportLang::Go,
    own_rules: &[include_str!("../rules/go.yml")],
    library_rules: &[
        "go-function",
        "go-method",
        "go-struct-field",
        "go-interface-method",
        "go-const",
        "go-var",
    ],
    local_scopes: &["func_literal", "composite_literal"],
    opaque: &["parameter_list", "type_parameter_list"],
    wrappers: &["type_declaration", "const_declaration", "var_declaration"],
};

const JAVA: Language = Language {
    name: "java",
    grammar: SupportLang::Java,
    own_rules: &[include_str!("../rules/java.yml")],
    library_rules: &[
        "java-module",
        "java-class",
        "java-interface",
        "java-annotation-type",
        "java-enum",
        "java-enum-member",
        "java-record",
        "java-member-method",
        "java-member-constructor",
        "java-member-compact-constructor",
    ],
    local_scopes: &["block", "lambda_expression", "object_creation_expression"],
    opaque: &[],
    wrappers: &[],
};

const JAVASCRIPT: Language = Language {
    name: "javascript",
    grammar: SupportLang::JavaScript,
    own_rules: &[include_str!("../rules/javascript.yml")],
    // The library's rules for JavaScript take only what is at the top of a file.
    library_rules: &["ts-function", "ts-class", "js-class-method", "js-class-field"],
    local_scopes: &[
        "arrow_function",
        "function_expression",
        "generator_function",
        "class_static_block",
        "for_statement",
        "for_in_statement",
        "if_statement",
        "switch_statement",
        "try_statement",
        "while_statement",
    ],
    opaque: &["decorator", "formal_parameters", "type_annotation", "type_arguments", "type_parameters"],
    wrappers: &["export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"],
};

const TYPESCRIPT: Language = Language {
    name: "typescript",
    grammar: SupportLang::TypeScript,
    own_rules: &[JAVASCRIPT.own_rules[0], include_str!("../rules/typescript.yml")],
    library_rules: &[
        "ts-function",
        "ts-class",
        "ts-class-method",
        "ts-class-field",
        "ts-interface",
        "ts-interface-method",
        "ts-interface-property",
        "ts-type",
        "ts-enum",
    ],
    ..JAVASCRIPT
};

const TSX: Language = Language { name: "tsx", grammar: SupportLang::Tsx, ..TYPESCRIPT };

const PYTHON: Language = Language {
    name: "python",
    grammar: SupportLang::Python,
    own_rules: &[include_str!("../rules/python.yml")],
    library_rules: &["python-class", "python-method"],
    local_scopes: &[],
    // Only a statement can define anything, so the commonest expressions need no visit.
    opaque: &["call", "dictionary", "list", "tuple", "string", "parameters", "return_statement"],
    wrappers: &[],
};

const RUST: Language = Language {
    name: "rust",
    grammar: SupportLang::Rust,
    own_rules: &[include_str!("../rules/rust.yml")],
    library_rules: &[
        "rust-mod",
        "rust-function",
        "rust-struct",
        "rust-field",
        "rust-enum",
        "rust-enum-variant",
        "rust-trait",
        "rust-impl",
    ],
    local_scopes: &["block"],
    opaque: &["token_tree", "macro_rule"],
    wrappers: &[],
};

pub(crate) static LANGUAGES: [Language; 9] = [C, CPP, GO, JAVA, JAVASCRIPT, TYPESCRIPT, TSX, PYTHON, RUST];
