//! Single values of a git configuration file. No file that it includes is read.

/// The last setting wins, names have any case, and a name with no value is `true`.
pub(in crate::view) fn value<'a>(config: &'a str, section: &str, key: &str) -> Option<&'a str> {
    let (mut in_section, mut found) = (false, None);
    for line in config.lines() {
        let mut line = line.split(['#', ';']).next().unwrap_or_default().trim();
        if let Some((name, rest)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
            (in_section, line) = (name.eq_ignore_ascii_case(section), rest);
        }
        let (name, value) = line.split_once('=').unwrap_or((line, "true"));
        if in_section && name.trim().eq_ignore_ascii_case(key) {
            found = Some(value.trim().trim_matches('"'));
        }
    }
    found
}

pub(in crate::view) fn is_true(config: &str, section: &str, key: &str) -> bool {
    value(config, section, key)
        .is_some_and(|value| !matches!(&*value.to_ascii_lowercase(), "false" | "no" | "off" | "0" | ""))
}
