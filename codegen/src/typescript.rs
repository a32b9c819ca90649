//! The generated part of the JavaScript SDK's declarations: an interface of options for each query.

use crate::options::{Kind, Query, QueryOption, quoted};
use crate::{Region, packed, upper_camel_case};

/// Scripts gather every page, and `outputMode` picks among the overloads of `grep`.
const DECLARED_ELSEWHERE: [&str; 2] = ["cursor", "output_mode"];

pub(crate) fn region(queries: &[Query]) -> Region {
    Region {
        file: "guest-sdk/javascript/transom.d.ts",
        after: vec!["type Globs".into(), "leaves out.\n".into()],
        before: "\nexport interface Skip",
        text: queries.iter().map(interface).collect(),
    }
}

fn interface(query: &Query) -> String {
    // Only a query's first option is an argument of its own.
    let options = query.options[1..].iter().filter(|option| !DECLARED_ELSEWHERE.contains(&&*option.name));
    format!(
        "export interface {}Options {{\n{}\n}}\n",
        upper_camel_case(query.op),
        packed("  ", options.map(member))
    )
}

pub(crate) fn member(option: &QueryOption) -> String {
    let kind = match &option.kind {
        Kind::Flag => "boolean".into(),
        Kind::Count { .. } | Kind::Line => "number".into(),
        Kind::Text => "string".into(),
        Kind::Paths => "string | string[]".into(),
        Kind::Texts => "Globs".into(),
        Kind::Choice(names) => quoted(names, " | "),
    };
    format!("{}?: {kind};", camel_case(&option.name))
}

pub(crate) fn camel_case(name: &str) -> String {
    format!("{}{}", &name[..1], &upper_camel_case(name)[1..])
}
