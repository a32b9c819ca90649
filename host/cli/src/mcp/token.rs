//! The bearer token of the HTTP server. It comes from a file or the environment, never from the
//! command line, which other users can read. It is compared in constant time.

use std::io::Read;
use std::path::Path;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use subtle::ConstantTimeEq;

use transom_tools::Failure;

const VARIABLE: &str = "TRANSOM_TOKEN";
const LENGTHS: std::ops::RangeInclusive<usize> = 16..=4096;

pub(super) struct Token(String);

impl Token {
    pub(super) fn load(file: Option<&Path>) -> Result<Self, Failure> {
        let text = match file {
            Some(file) => read(file).map_err(|error| {
                Failure::other(format!("the token file {} cannot be read: {error}", file.display()))
            })?,
            None => std::env::var(VARIABLE).map_err(|_| {
                Failure::other(format!("--http needs a bearer token; set {VARIABLE} or give --token-file"))
            })?,
        };
        let token = text.trim();
        if !LENGTHS.contains(&token.len()) || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Failure::other(format!(
                "the bearer token must be {} to {} ASCII characters with no space; `openssl rand -hex 32` makes one",
                LENGTHS.start(),
                LENGTHS.end(),
            )));
        }
        Ok(Self(token.into()))
    }

    pub(super) fn is_in(&self, headers: &HeaderMap) -> bool {
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        given.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && token.trim().as_bytes().ct_eq(self.0.as_bytes()).into()
        })
    }
}

fn read(file: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(file)?.take(4 * *LENGTHS.end() as u64).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}
