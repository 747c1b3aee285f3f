//! The characters beyond ASCII that an identifier may hold, in UTF-8 or as universal character names.
//!
//! The others matter more: a no-break space or a curly quote that was pasted from a document must
//! not become part of a name.

use std::ops::RangeInclusive;

/// From annex D of C11, with neighbouring ranges joined. The last two codes of each plane are excepted.
#[rustfmt::skip]
const ALLOWED: &[RangeInclusive<u32>] = &[
    0xa8..=0xa8, 0xaa..=0xaa, 0xad..=0xad, 0xaf..=0xaf, 0xb2..=0xb5, 0xb7..=0xba, 0xbc..=0xbe,
    0xc0..=0xd6, 0xd8..=0xf6, 0xf8..=0x167f, 0x1681..=0x180d, 0x180f..=0x1fff, 0x200b..=0x200d,
    0x202a..=0x202e, 0x203f..=0x2040, 0x2054..=0x2054, 0x2060..=0x218f, 0x2460..=0x24ff,
    0x2776..=0x2793, 0x2c00..=0x2dff, 0x2e80..=0x2fff, 0x3004..=0x3007, 0x3021..=0x302f,
    0x3031..=0xd7ff, 0xf900..=0xfdcf, 0xfdf0..=0xfe44, 0xfe47..=0xfffd,
    0x10000..=0xeffff,
];

/// The length of such a character, if `text` starts with one.
pub fn extended_character(text: &[u8]) -> Option<usize> {
    let (character, length) =
        universal_name(text).or_else(|| utf8_character(text).map(|it| (it, it.len_utf8())))?;
    let code = u32::from(character);
    let is_allowed = code & 0xffff < 0xfffe && ALLOWED.iter().any(|range| range.contains(&code));
    (is_allowed || (character == '$' && length > 1)).then_some(length)
}

pub fn utf8_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(char::MAX_LEN_UTF8)].utf8_chunks().next()?.valid().chars().next()
}

/// The character that a leading `\uXXXX` or `\UXXXXXXXX` names, and the length of the name.
pub fn universal_name(text: &[u8]) -> Option<(char, usize)> {
    let length = match text {
        [b'\\', b'u', ..] => 6,
        [b'\\', b'U', ..] => 10,
        _ => return None,
    };
    let code = text
        .get(2..length)?
        .iter()
        .try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))?;
    Some((char::from_u32(code)?, length))
}

/// An identifier in UTF-8, so that both ways to write a letter give one name.
pub fn decode_universal_names(mut text: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::new();
    while let [first, rest @ ..] = text {
        if let Some((character, length)) = universal_name(text) {
            decoded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            text = &text[length..];
        } else {
            decoded.push(*first);
            text = rest;
        }
    }
    decoded
}
