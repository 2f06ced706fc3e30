//! Keeps text from the cluster from acting on a terminal, and lays it out.

use std::borrow::Cow;

/// Control characters, and the invisible ones that reorder or break a line.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line: white space is folded to spaces, and other unsafe characters are shown as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let show = |c: char| match c {
        '\n' | '\r' | '\t' => " ".to_owned(),
        _ if is_unsafe(c) => c.escape_unicode().to_string(),
        _ => c.to_string(),
    };
    Cow::Owned(text.chars().map(show).collect())
}

/// Escapes the unsafe characters in a JSON or YAML document. They can only be in its quoted
/// strings, where the escape means the same.
pub fn escape_in_document(text: &str) -> Cow<'_, str> {
    let escaped = |c: char| is_unsafe(c) && c != '\n' && c != '\t';
    if !text.contains(escaped) {
        return Cow::Borrowed(text);
    }
    text.chars()
        .map(|c| {
            if escaped(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Breaks text into lines at spaces only, so that a path or an image can still be copied whole.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line)
                if console::measure_text_width(line) + 1 + console::measure_text_width(word)
                    <= width =>
            {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Lines of a shell command, all but the last ending in a backslash. A flag stays with the word
/// after it.
pub fn wrap_command(words: &[String], width: usize) -> Vec<String> {
    const CONTINUED: &str = " \\";
    let whole = words.join(" ");
    if console::measure_text_width(&whole) <= width {
        return vec![whole];
    }
    let mut lines: Vec<String> = Vec::new();
    for unit in words
        .chunk_by(|word, next| word.starts_with('-') && !next.starts_with('-'))
        .map(|unit| unit.join(" "))
    {
        // Further lines are indented by two.
        let room = width.saturating_sub(CONTINUED.len() + if lines.len() > 1 { 2 } else { 0 });
        match lines.last_mut() {
            Some(line)
                if console::measure_text_width(line) + 1 + console::measure_text_width(&unit)
                    <= room =>
            {
                *line = format!("{line} {unit}");
            }
            _ => lines.push(unit),
        }
    }
    for line in lines.iter_mut().rev().skip(1) {
        line.push_str(CONTINUED);
    }
    lines
}

/// Cuts the middle out of a path, whose end says the most.
pub fn shorten_middle(path: &str, width: usize) -> String {
    let length = path.chars().count();
    if length <= width {
        return path.to_owned();
    }
    let (head, kept) = (width / 3, width.saturating_sub(1));
    path.chars()
        .take(head)
        .chain(['…'])
        .chain(path.chars().skip(length - (kept - head)))
        .collect()
}

/// As many lines as a screen holds, with a count of the rest, and the rows that they take.
pub fn fit_screen(lines: &[String], height: usize, width: usize) -> (Vec<String>, usize) {
    let rows = |line: &String| {
        console::measure_text_width(line)
            .div_ceil(width.max(1))
            .max(1)
    };
    let mut kept = lines.to_vec();
    if lines.iter().map(rows).sum::<usize>() > height {
        let mut used = 0;
        kept.retain(|line| {
            used += rows(line);
            used < height
        });
        kept.push(format!("… and {} more lines", lines.len() - kept.len()));
    }
    let taken = kept.iter().map(rows).sum();
    (kept, taken)
}
