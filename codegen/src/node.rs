//! The generated part of the npm package: the tools' names, and each query's options and their defaults.

use crate::options::{Query, QueryOption, quoted};
use crate::typescript::{camel_case, member};
use crate::{Region, packed, upper_camel_case};

pub(crate) fn region(queries: &[Query]) -> Region {
    let names: Vec<String> = queries.iter().map(|query| query.op).chain(["run"]).map(Into::into).collect();
    let interfaces: String = queries.iter().map(interface).collect();
    let defaults: String = queries.iter().map(defaults).collect();
    Region {
        file: "host/node/js/options.ts",
        after: vec!["by `transom-codegen`.\n".into()],
        before: "// The end of what is generated.",
        text: format!(
            "\nexport type ToolName = {};\n\n{interfaces}/** @internal Null is for an option that is unset. */\n\
             export const DEFAULTS = {{\n{defaults}}};\n\n",
            quoted(&names, " | ")
        ),
    }
}

/// Only a query's first option is an argument of its own.
fn options(query: &Query) -> impl Iterator<Item = &QueryOption> {
    query.options.iter().skip(1)
}

fn interface(query: &Query) -> String {
    let members = packed("  ", options(query).map(member));
    format!("export interface {}Options extends Abortable {{\n{members}\n}}\n\n", upper_camel_case(query.op))
}

fn defaults(query: &Query) -> String {
    let entries = options(query).map(|option| format!("{}: {},", camel_case(&option.name), option.default));
    format!("  {}: {{\n{}\n  }},\n", query.op, packed("    ", entries))
}
