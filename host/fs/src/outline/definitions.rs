//! One file's definitions, with all their text in one string, so that the cache holds twice as many.

/// What an [`Outliner`](super::Outliner) says of one definition. The fields are a [`Symbol`](super::Symbol)'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`Symbol` describes them")]
pub struct Definition<'a> {
    pub name: &'a str,
    pub kind: &'a str,
    pub parent: Option<&'a str>,
    pub line: u32,
    pub end_line: u32,
    pub signature: &'a str,
}

/// One file's definitions in line order. It is collected from [`Definition`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Definitions {
    text: Box<str>,
    rows: Box<[Row]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Row {
    /// Where its strings start in the text.
    start: usize,
    /// Of its name, kind, parent and signature.
    lengths: [u16; 4],
    line: u32,
    end_line: u32,
}

impl Definitions {
    pub(crate) fn iter(&self) -> impl Iterator<Item = Definition<'_>> {
        self.rows.iter().map(|row| {
            let mut end = row.start;
            let [name, kind, parent, signature] = row.lengths.map(|length| {
                end += usize::from(length);
                &self.text[end - usize::from(length)..end]
            });
            let parent = Some(parent).filter(|parent| !parent.is_empty());
            Definition { name, kind, parent, line: row.line, end_line: row.end_line, signature }
        })
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.rows)
    }
}

impl<'a> FromIterator<Definition<'a>> for Definitions {
    fn from_iter<I: IntoIterator<Item = Definition<'a>>>(definitions: I) -> Self {
        let (mut text, mut rows) = (String::new(), Vec::new());
        for Definition { name, kind, parent, line, end_line, signature } in definitions {
            let start = text.len();
            let lengths = [name, kind, parent.unwrap_or_default(), signature].map(|part| {
                let length = part.floor_char_boundary(u16::MAX.into());
                text += &part[..length];
                length as u16
            });
            rows.push(Row { start, lengths, line, end_line });
        }
        // Cursors rely on this order, whatever the outliner gave.
        rows.sort_by_key(|row| row.line);
        Self { text: text.into(), rows: rows.into() }
    }
}
