//! Parsing and editing URLs, by the WHATWG standard. The runtime's `URL` class only holds the parts.

use rquickjs::convert::List;
use rquickjs::{Ctx, Object, Result};
use url::{Url, form_urlencoded, quirks};

use crate::runtime::define;

type Pair = List<(String, String)>;

pub(crate) fn add(engine: &Object) -> Result<()> {
    define(engine, "parseUrl", parse)?;
    define(engine, "editUrl", edit)?;
    define(engine, "parseQuery", parse_query)?;
    define(engine, "formatQuery", format_query)
}

/// The parts of the URL, or nothing if it is not one.
fn parse(ctx: Ctx, input: String, base: Option<String>) -> Result<Option<Object>> {
    let base = base.as_deref().map(Url::parse).transpose();
    let url = base.and_then(|base| Url::options().base_url(base.as_ref()).parse(&input));
    url.ok().map(|url| parts(ctx, &url)).transpose()
}

/// The parts of `href` once one of them is set. The standard ignores a value that does not fit.
fn edit(ctx: Ctx, href: String, part: String, value: String) -> Result<Option<Object>> {
    let Ok(mut url) = Url::parse(&href) else { return Ok(None) };
    match part.as_str() {
        "protocol" => _ = quirks::set_protocol(&mut url, &value),
        "username" => _ = quirks::set_username(&mut url, &value),
        "password" => _ = quirks::set_password(&mut url, &value),
        "host" => _ = quirks::set_host(&mut url, &value),
        "hostname" => _ = quirks::set_hostname(&mut url, &value),
        "port" => _ = quirks::set_port(&mut url, &value),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => {}
    }
    parts(ctx, &url).map(Some)
}

fn parts<'js>(ctx: Ctx<'js>, url: &Url) -> Result<Object<'js>> {
    let parts = Object::new(ctx)?;
    for (name, value) in [
        ("href", quirks::href(url)),
        ("origin", &quirks::origin(url)),
        ("protocol", quirks::protocol(url)),
        ("username", quirks::username(url)),
        ("password", quirks::password(url)),
        ("host", quirks::host(url)),
        ("hostname", quirks::hostname(url)),
        ("port", quirks::port(url)),
        ("pathname", quirks::pathname(url)),
        ("search", quirks::search(url)),
        ("hash", quirks::hash(url)),
    ] {
        parts.set(name, value)?;
    }
    Ok(parts)
}

fn parse_query(query: String) -> Vec<Pair> {
    form_urlencoded::parse(query.as_bytes()).into_owned().map(List).collect()
}

fn format_query(pairs: Vec<Pair>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs.iter().map(|pair| &pair.0)).finish()
}
