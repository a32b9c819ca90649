//! A zip of XML parts, and the relationships by which one part names another.

use std::collections::HashMap;
use std::io::BufReader;

use quick_xml::encoding::DecodingReader;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;
use zip::result::ZipError;

use crate::{Failure, Input, damaged};

pub(super) struct Package {
    zip: ZipArchive<Input>,
    /// The zip's entries, by [`key`].
    parts: HashMap<String, usize>,
}

pub(super) struct Relationship {
    id: String,
    /// The last word of its type, which is the same in each edition of the standard.
    pub(super) kind: String,
    /// The part's full name.
    pub(super) target: String,
}

/// Parts' names have no case, and some writers put a backslash in them.
fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

impl Package {
    pub(super) fn open(file: Input) -> Result<Self, Failure> {
        let zip = ZipArchive::new(file).map_err(damaged)?;
        let names = (0..zip.len()).filter_map(|index| Some((key(&zip.name_for_index(index)?.ok()?), index)));
        Ok(Self { parts: names.collect(), zip })
    }

    pub(super) fn has(&self, part: &str) -> bool {
        self.parts.contains_key(&key(part))
    }

    pub(super) fn has_pictures(&self) -> bool {
        self.parts.keys().any(|name| name.contains("media/"))
    }

    /// Passes each event of a part to `visit`, for as long as that returns true. An empty element gives a
    /// start and an end.
    pub(super) fn read(
        &mut self,
        part: &str,
        mut visit: impl FnMut(Event<'_>) -> Result<bool, Failure>,
    ) -> Result<(), Failure> {
        let index =
            *self.parts.get(&key(part)).ok_or_else(|| damaged(format!("it lacks its part {part}")))?;
        let entry = self.zip.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Failure::Encrypted,
            other => damaged(other),
        })?;
        let mut reader = Reader::from_reader(DecodingReader::new(BufReader::with_capacity(64 << 10, entry)));
        reader.config_mut().expand_empty_elements = true;
        let (mut buffer, mut depth) = (Vec::new(), 0_usize);
        loop {
            buffer.clear();
            let event =
                reader.read_event_into(&mut buffer).map_err(|error| damaged(format!("{part}: {error}")))?;
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                Event::Eof if depth > 0 => return Err(damaged(format!("{part} is cut short"))),
                Event::Eof => return Ok(()),
                _ => {}
            }
            if !visit(event)? {
                return Ok(());
            }
        }
    }

    pub(super) fn root_element(&mut self, part: &str) -> Result<String, Failure> {
        let mut name = String::new();
        self.read(part, |event| {
            if let Event::Start(element) = event {
                name = element.local_name().into_inner().into();
            }
            Ok(name.is_empty())
        })?;
        Ok(name)
    }

    fn each_element(
        &mut self,
        part: &str,
        name: &str,
        mut visit: impl FnMut(&BytesStart<'_>),
    ) -> Result<(), Failure> {
        self.read(part, |event| {
            match event {
                Event::Start(element) if element.local_name().into_inner() == name => visit(&element),
                _ => {}
            }
            Ok(true)
        })
    }

    /// The parts that `part` names. The package's own are those of the part with no name.
    pub(super) fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>, Failure> {
        let (directory, name) = part.rsplit_once('/').unwrap_or(("", part));
        let (list, mut found) = (format!("{directory}/_rels/{name}.rels"), Vec::new());
        if !self.has(&list) {
            return Ok(found);
        }
        self.each_element(&list, "Relationship", |element| {
            let [id, kind, target, mode] =
                ["Id", "Type", "Target", "TargetMode"].map(|name| attribute(element, |key| key == name));
            if mode != "External" {
                let kind = kind.rsplit('/').next().unwrap_or_default().into();
                found.push(Relationship { id, kind, target: resolve(directory, &target) });
            }
        })?;
        Ok(found)
    }

    /// For each `element` of `part`, in order: its name, and the part that it stands for.
    pub(super) fn listed_parts(
        &mut self,
        part: &str,
        element: &str,
    ) -> Result<Vec<(String, Option<String>)>, Failure> {
        let targets: HashMap<_, _> =
            self.relationships(part)?.into_iter().map(|to| (to.id, to.target)).collect();
        let mut listed = Vec::new();
        self.each_element(part, element, |element| {
            // A presentation's sections list the slides again, with no relationship.
            let id = attribute(element, |key| key.ends_with(":id"));
            if !id.is_empty() {
                listed.push((attribute(element, |key| key == "name"), targets.get(&id).cloned()));
            }
        })?;
        Ok(listed)
    }
}

/// The value of the first attribute whose full name passes `is_wanted`. It is empty if there is none.
pub(super) fn attribute(element: &BytesStart<'_>, is_wanted: impl Fn(&str) -> bool) -> String {
    let found = element.attributes().flatten().find(|attribute| is_wanted(attribute.key.0));
    found.and_then(|found| found.normalized_value(XmlVersion::Implicit1_0).ok()).unwrap_or_default().into()
}

fn resolve(directory: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { directory };
    let mut segments = Vec::new();
    for segment in start.split('/').chain(target.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.join("/")
}
