//! The lines of `read`.

use std::fmt::{self, Formatter};

use super::{MARKER_STARTS, Text, Total, clipped_note};
use crate::escape::quoted;
use crate::{ReadResult, escaped};

impl Text<'_> {
    pub(super) fn read(&self, f: &mut Formatter<'_>, result: &ReadResult) -> fmt::Result {
        for (number, line) in (result.first_line..).zip(result.text.lines().take(self.most_rows())) {
            match self.model {
                Some(_) => writeln!(f, "{number}\t{}", escaped(line))?,
                None => writeln!(
                    f,
                    "{}",
                    if looks_like_note(line) { quoted(line).into() } else { escaped(line) }
                )?,
            }
        }
        if let Some(next) = result.next_line {
            write!(f, "[Showing up to line {}", next - 1)?;
            if let Some(Total::Exactly(total)) = self.model.and_then(|model| model.total) {
                write!(f, " of {total}")?;
            }
            writeln!(f, "; continue with line: {next}]")?;
        } else if let Some(total) = result.total_lines.filter(|_| result.text.is_empty()) {
            writeln!(f, "[Note: the file has {total} lines]")?;
        }
        if result.extracted && self.model.is_some() {
            writeln!(f, "[Note: this text was extracted; open() in a script gives the file's bytes]")?;
        }
        if result.lossy {
            writeln!(f, "[Note: some bytes did not decode; name the file's encoding]")?;
        }
        result.hint.iter().try_for_each(|hint| writeln!(f, "[Note: {hint}]"))?;
        if result.clipped && self.model.is_some() {
            // A line may be longer than any answer can be.
            let slice = "run print(read(path, line=N, limit=1)[START:END])";
            return writeln!(f, "[Note: long lines were clipped; raise max_columns, or {slice}]");
        }
        clipped_note(f, result.clipped)
    }
}

fn looks_like_note(line: &str) -> bool {
    MARKER_STARTS
        .iter()
        .any(|start| line.strip_prefix(start).is_some_and(|rest| rest.starts_with([' ', ':'])))
}
