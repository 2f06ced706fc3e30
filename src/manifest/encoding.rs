//! Turns a file's bytes into text: UTF-8, or UTF-16 that begins with a byte order mark.

use super::error::{Fault, Problem};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub fn decode(bytes: Vec<u8>) -> Result<String, Fault> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // The YAML parser would take a NUL for the end of the file. UTF-16 with no mark is full of
    // them.
    let is_fault = |c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER);
    if let Some((before, _)) = text.split_once(is_fault) {
        return Err(Fault(1 + before.matches('\n').count(), Problem::Encoding));
    }
    let mut text = text.into_owned();
    // Files joined with `cat` have a mark wherever one of them began.
    let mut begins_line = true;
    text.retain(|c| {
        let is_mark = begins_line && c == BYTE_ORDER_MARK;
        begins_line = is_mark || c == '\n';
        !is_mark
    });
    Ok(text)
}
