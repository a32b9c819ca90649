//! Turns a request's pattern into a checked syntax tree.
//!
//! The syntax is regex-syntax's. This module applies the limits on a pattern's size, words errors so that
//! they name a way out, and rewrites the tree for the request's options. Later stages can therefore rely on
//! two things: the tree has no captures, and it can match a line end only if `multiline` was set.

use regex_syntax::ast::{self, Ast, ClassSetItem};
use regex_syntax::hir::{
    self, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look,
};

use crate::{Error, limits};

#[derive(Clone, Copy, Default)]
pub(crate) struct Syntax {
    pub(crate) literal: bool,
    pub(crate) ignore_case: bool,
    pub(crate) word: bool,
    pub(crate) multiline: bool,
}

pub(super) fn parse(pattern: &str, syntax: Syntax) -> Result<Hir, Error> {
    limits::REGEX_BYTES.check(pattern.len())?;
    let source = if syntax.literal { regex_syntax::escape(pattern) } else { pattern.into() };
    let fail = |span: &ast::Span, why: String| Error::invalid_pattern(&source, Some(span.start.offset), why);
    let mut parser = ast::parse::ParserBuilder::new().nest_limit(limits::REGEX_DEPTH.value as u32).build();
    let ast = parser.parse(&source).map_err(|error| match error.kind() {
        ast::ErrorKind::NestLimitExceeded(_) => limits::REGEX_DEPTH.exceeded(),
        ast::ErrorKind::UnsupportedLookAround => {
            fail(error.span(), "look-around is not supported; match the text and filter the rows".into())
        }
        kind if *kind == ast::ErrorKind::UnsupportedBackreference
            || [r"\k<", "(?P="].iter().any(|named| source.contains(named)) =>
        {
            fail(error.span(), "back-references are not supported; match the text and filter the rows".into())
        }
        kind => fail(error.span(), format!("{kind}; escape the character with `\\`, or set `literal`")),
    })?;
    ast::visit(&ast, ClassCount::default())?;
    let mut translator = hir::translate::TranslatorBuilder::new()
        .case_insensitive(syntax.ignore_case)
        .multi_line(true)
        .dot_matches_new_line(syntax.multiline)
        .build();
    let hir = translator.translate(&source, &ast).map_err(|error| match error.kind() {
        hir::ErrorKind::InvalidUtf8 => fail(
            error.span(),
            "files are searched as text, not bytes; drop `(?-u)` or name an `encoding`".into(),
        ),
        kind => fail(error.span(), kind.to_string()),
    })?;
    let hir = fit_line_ends(hir, syntax.multiline).ok_or_else(|| {
        let position = pattern.find('\n').or_else(|| pattern.find("\\n"));
        Error::invalid_pattern(pattern, position, "a line end can match only with the `multiline` option")
    })?;
    Ok(match syntax.word {
        true => {
            Hir::concat(vec![Hir::look(Look::WordStartHalfUnicode), hir, Hir::look(Look::WordEndHalfUnicode)])
        }
        false => hir,
    })
}

/// Classes are costly to build, above all in any case, and building cannot be interrupted.
#[derive(Default)]
struct ClassCount {
    all: usize,
    wide: usize,
}

impl ClassCount {
    fn add(&mut self, is_wide: bool) -> Result<(), Error> {
        self.all += 1;
        self.wide += usize::from(is_wide);
        limits::REGEX_CLASSES.check(self.all).and(limits::REGEX_WIDE_CLASSES.check(self.wide))
    }
}

impl ast::Visitor for ClassCount {
    type Output = ();
    type Err = Error;

    fn finish(self) -> Result<(), Error> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), Error> {
        match ast {
            Ast::ClassUnicode(_) => self.add(true),
            Ast::ClassPerl(_) | Ast::ClassBracketed(_) => self.add(false),
            _ => Ok(()),
        }
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Error> {
        match item {
            ClassSetItem::Unicode(_) => self.add(true),
            ClassSetItem::Perl(class) => self.add(class.negated),
            ClassSetItem::Ascii(class) => self.add(class.negated),
            ClassSetItem::Bracketed(class) => self.add(class.negated),
            ClassSetItem::Range(range) if range.end.c as u32 - range.start.c as u32 > 4096 => self.add(true),
            _ => Ok(()),
        }
    }
}

/// The engine sees every line end as `\n`. Without `multiline`, nothing may match one, and the
/// ends of the text are those of a line. None if the pattern demands a line end all the same.
fn fit_line_ends(hir: Hir, multiline: bool) -> Option<Hir> {
    let each =
        |subs: Vec<Hir>| subs.into_iter().map(|sub| fit_line_ends(sub, multiline)).collect::<Option<_>>();
    Some(match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if !literal.0.contains(&b'\n') => Hir::literal(literal.0),
        HirKind::Literal(literal) if multiline => {
            Hir::literal(String::from_utf8_lossy(&literal.0).replace("\r\n", "\n").into_bytes())
        }
        HirKind::Literal(_) => return None,
        HirKind::Class(mut class) => {
            match &mut class {
                _ if multiline => {}
                Class::Unicode(set) => {
                    set.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]))
                }
                Class::Bytes(set) => set.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')])),
            }
            Hir::class(class)
        }
        HirKind::Look(Look::Start | Look::StartCRLF) if !multiline => Hir::look(Look::StartLF),
        HirKind::Look(Look::End | Look::EndCRLF) if !multiline => Hir::look(Look::EndLF),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(repeat) => Hir::repetition(hir::Repetition {
            sub: Box::new(fit_line_ends(*repeat.sub, multiline)?),
            ..repeat
        }),
        HirKind::Capture(capture) => fit_line_ends(*capture.sub, multiline)?,
        HirKind::Concat(subs) => Hir::concat(each(subs)?),
        HirKind::Alternation(subs) => Hir::alternation(each(subs)?),
    })
}
