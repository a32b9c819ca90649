//! Limits as an operator writes them.
//!
//! The `[limits]` table of a configuration file and a front end's own options both become
//! [`LimitOverrides`], which are applied over the defaults in that order. The list at the end of this
//! file is the one place that names each setting and says how its text is read.

use std::num::NonZeroUsize;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use transom::{Limits, OpenError, Workspace};

/// The defaults, with what the `[limits]` of the workspace's configuration file sets.
pub fn configured_limits(workspace: &Workspace) -> Result<Limits, OpenError> {
    let mut limits = Limits::default();
    workspace.configured_limits::<LimitOverrides>()?.apply(&mut limits);
    Ok(limits)
}

/// Reads a time such as `500ms` or `2m`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration =
        seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|duration| !duration.is_zero());
    duration.ok_or_else(|| format!("`{text}` is not a time above zero, such as 500ms or 30s"))
}

/// Reads a size such as `256MiB` or `1GB`. A bare number is bytes.
pub fn parse_size(text: &str) -> Result<usize, String> {
    let bytes = text.parse().ok().and_then(|size: bytesize::ByteSize| size.as_u64().try_into().ok());
    bytes.ok_or_else(|| format!("`{text}` is not a size, such as 256MiB"))
}

fn parsed<'de, D: Deserializer<'de>, T>(
    from: D,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    let value = serde_json::Value::deserialize(from)?;
    parse(&value.as_str().map_or_else(|| value.to_string(), Into::into))
        .map(Some)
        .map_err(serde::de::Error::custom)
}

fn a_duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    parsed(from, parse_duration)
}

fn a_size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    parsed(from, parse_size)
}

fn a_count<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    usize::deserialize(from).map(Some)
}

fn a_count_from_1<'de, D: Deserializer<'de>>(from: D) -> Result<Option<usize>, D::Error> {
    NonZeroUsize::deserialize(from).map(|count| Some(count.get()))
}

macro_rules! limit_overrides {
    ($($name:ident: $type:ty = $read:literal,)*) => {
        /// The limits that the operator set.
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct LimitOverrides {
            $(
                #[doc = concat!("Replaces [`Limits::", stringify!($name), "`].")]
                #[serde(deserialize_with = $read)]
                pub $name: Option<$type>,
            )*
        }

        impl LimitOverrides {
            /// Changes the limits that are set here, and leaves the rest.
            pub fn apply(&self, limits: &mut Limits) {
                $(limits.$name = self.$name.unwrap_or(limits.$name);)*
            }
        }
    };
}

limit_overrides! {
    timeout: Duration = "a_duration",
    memory: usize = "a_size",
    total_memory: usize = "a_size",
    output: usize = "a_size",
    function_calls: usize = "a_count",
    function_bytes: usize = "a_size",
    open_files: usize = "a_count",
    concurrency: usize = "a_count_from_1",
    queue: usize = "a_count",
    guest_size: usize = "a_size",
    compile_time: Duration = "a_duration",
    compile_memory: usize = "a_size",
    cache_size: usize = "a_size",
    repls: usize = "a_count",
    repl_idle: Duration = "a_duration",
    policy_time: Duration = "a_duration",
    extract_time: Duration = "a_duration",
}
