//! Turns a file's bytes into text, however an editor or a shell's `>` saved them.

use super::{Fault, Problem, count_lines};

pub fn decode(bytes: Vec<u8>) -> Result<String, Fault> {
    // Without a byte order mark, UTF-16 shows in the zero half of its first character, which is ASCII in any manifest.
    let mut text = match bytes.as_slice() {
        [0xFF, 0xFE, ..] | [1..=0xFF, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0xFF, ..] => utf16(&bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            not_text(
                error
                    .as_bytes()
                    .get(..error.utf8_error().valid_up_to())
                    .unwrap_or_default(),
            )
        })?,
    };
    // The YAML parser would take a NUL for the end of the file.
    if let Some((before, _)) = text.split_once('\0') {
        return Err(not_text(before.as_bytes()));
    }
    // Files joined with `cat` have a mark wherever one of them began.
    if text.contains('\u{feff}') {
        text = text
            .split_inclusive('\n')
            .map(|line| line.trim_start_matches('\u{feff}'))
            .collect();
    }
    Ok(text)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Fault> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| not_text(text.as_bytes()))?);
    }
    if odd_byte.is_empty() {
        Ok(text)
    } else {
        Err(not_text(text.as_bytes()))
    }
}

fn not_text(before: &[u8]) -> Fault {
    Fault(1 + count_lines(before), Problem::Encoding)
}
