//! Rewrites a pattern for text that is known to be ASCII.
//!
//! `\w` alone has some 800 Unicode ranges, which take far longer to compile than to run, and ASCII text has
//! use for four of them. Most searches therefore never build the whole pattern's automaton.
//!
//! It costs a check of each text for ASCII, and a second automaton if some text is not. It saves a fixed time
//! for each query, so it matters with an index: there, `tcp_v4_syn\w*\s*=` searches the Linux tree 1.7 times
//! as fast.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};

/// A pattern with the same matches as `hir` in any ASCII text. None if there are none.
pub(super) fn restrict(hir: &Hir) -> Option<Hir> {
    Some(match hir.kind() {
        HirKind::Literal(literal) if !literal.0.is_ascii() => return None,
        HirKind::Class(Class::Unicode(set)) => {
            let ranges = set.iter().take_while(|range| range.start().is_ascii());
            let ascii = ranges.map(|range| ClassUnicodeRange::new(range.start(), range.end().min('\x7f')));
            let ascii = Some(ClassUnicode::new(ascii)).filter(|set| !set.ranges().is_empty())?;
            Hir::class(Class::Unicode(ascii))
        }
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
            Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
            other => *other,
        }),
        HirKind::Repetition(repeat) => match restrict(&repeat.sub) {
            Some(sub) => Hir::repetition(Repetition { sub: Box::new(sub), ..*repeat }),
            None => (repeat.min == 0).then(Hir::empty)?,
        },
        HirKind::Capture(capture) => restrict(&capture.sub)?,
        HirKind::Concat(subs) => Hir::concat(subs.iter().map(restrict).collect::<Option<_>>()?),
        HirKind::Alternation(arms) => {
            let arms: Vec<_> = arms.iter().filter_map(restrict).collect();
            (!arms.is_empty()).then(|| Hir::alternation(arms))?
        }
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(Class::Bytes(_)) => hir.clone(),
    })
}
