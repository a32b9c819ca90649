//! Turns characters as they are drawn into characters as they are typed, which is how they are searched for.

use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{compose, decompose_compatible};

/// Spells out ligatures and other forms that exist only for drawing, and drops what is never seen.
pub(super) fn plain(characters: &str) -> String {
    let mut text = String::new();
    for character in characters.chars() {
        match character {
            _ if character.is_whitespace() => text.push(' '),
            _ if character.is_control() => {}
            '\u{200b}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {}
            // A soft hyphen that is drawn is a hyphen.
            '\u{ad}' => text.push('-'),
            // Radicals that stand for ideographs, ligatures, and the positional forms of Arabic.
            '\u{2f00}'..='\u{2fd5}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                decompose_compatible(character, |part| text.push(part));
            }
            _ => text.push(character),
        }
    }
    let text: String = text.nfc().collect();
    // Until its line is reordered, all text is in the order in which it is seen.
    if text.chars().any(is_right_to_left) { text.chars().rev().collect() } else { text }
}

/// The one character for a letter and an accent that is drawn over it, as TeX does.
pub(super) fn with_accent(letter: &str, accent: &str) -> Option<char> {
    let mark = match accent {
        "`" => '\u{300}',
        "´" => '\u{301}',
        "ˆ" | "^" => '\u{302}',
        "˜" | "~" => '\u{303}',
        "¯" | "ˉ" => '\u{304}',
        "˘" => '\u{306}',
        "˙" => '\u{307}',
        "¨" => '\u{308}',
        "˚" => '\u{30a}',
        "˝" => '\u{30b}',
        "ˇ" => '\u{30c}',
        "¸" => '\u{327}',
        "˛" => '\u{328}',
        _ => accent.parse().ok()?,
    };
    compose(if letter == "ı" { 'i' } else { letter.parse().ok()? }, mark)
}

fn is_right_to_left(character: char) -> bool {
    character >= '\u{590}' && matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

/// The reading order of a line that is given from left to right, if that differs. Unicode defines only the
/// opposite step, but for a line with no nested quotations that step undoes itself.
pub(super) fn reading_order(line: &str) -> Option<String> {
    let right_to_left = line.chars().filter(|character| is_right_to_left(*character)).count();
    if right_to_left == 0 {
        return None;
    }
    let letters = line.chars().filter(|character| character.is_alphabetic()).count();
    let level = if right_to_left * 2 >= letters { Level::rtl() } else { Level::ltr() };
    Some(ParagraphBidiInfo::new(line, Some(level)).reorder_line(0..line.len()).into())
}

/// Decodes a string that is meant for people, such as a field's value.
pub(super) fn text_string(bytes: &[u8]) -> String {
    /// Where PDFDocEncoding differs from Latin-1, from the byte 0x80 on.
    const HIGH: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €";
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into(),
        _ => {
            let high = |byte: u8| HIGH.chars().nth(usize::from(byte.checked_sub(0x80)?));
            bytes.iter().map(|byte| high(*byte).unwrap_or(char::from(*byte))).collect()
        }
    }
}
