//! Stdout and stderr, and what changes when one is a terminal: colour, and folding to its width.

use std::io::IsTerminal;

use console::{Style, Term, measure_text_width};

use super::text;

/// Stdout or stderr.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

impl Stream {
    pub(super) fn is_terminal(self) -> bool {
        let attached = match self {
            Stream::Out => std::io::stdout().is_terminal(),
            Stream::Err => std::io::stderr().is_terminal(),
        };
        attached && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
    }

    /// Rows and columns, at a terminal.
    pub(super) fn size(self) -> Option<(usize, usize)> {
        if !self.is_terminal() {
            return None;
        }
        let term = match self {
            Stream::Out => Term::stdout(),
            Stream::Err => Term::stderr(),
        };
        let (rows, columns) = term.size_checked().unwrap_or((24, 80));
        Some((rows.into(), columns.into()))
    }

    /// The number of columns, at a terminal.
    pub fn width(self) -> Option<usize> {
        self.size().map(|(_, columns)| columns)
    }

    pub fn has_colour(self) -> bool {
        self.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    /// `text` in this style, if the stream has colour.
    pub fn paint(self, text: &str, style: Style) -> String {
        style
            .force_styling(self.has_colour())
            .apply_to(text)
            .to_string()
    }

    /// Whether a line this wide needs no folding.
    pub(super) fn fits(self, columns: usize) -> bool {
        self.width().is_none_or(|width| columns <= width)
    }

    /// `head`, then `body` folded to the terminal's width, its further lines indented by `hang`.
    pub fn fold(self, head: &str, body: &str, hang: usize) -> Vec<String> {
        let Some(width) = self.width() else {
            return vec![format!("{head}{body}")];
        };
        let room = width.saturating_sub(measure_text_width(head));
        let first = text::wrap(body, room).swap_remove(0);
        // A path too long to follow the head starts on the next line.
        let first = if measure_text_width(&first) > room && !head.trim().is_empty() {
            ""
        } else {
            &first
        };
        let rest = body[first.len()..].trim_start();
        let rest = if rest.is_empty() {
            Vec::new()
        } else {
            text::wrap(rest, width.saturating_sub(hang))
        };
        let first = format!("{head}{first}").trim_end().to_owned();
        std::iter::once(first)
            .chain(rest.iter().map(|line| self.indent(line, hang)))
            .collect()
    }

    /// Indents a line by `hang`, or by less if a long path would otherwise be broken.
    pub(super) fn indent(self, line: &str, hang: usize) -> String {
        let hang = if self.fits(hang + measure_text_width(line)) {
            hang
        } else {
            hang.min(2)
        };
        format!("{:hang$}{line}", "")
    }

    /// `head`, then a command's quoted words, continued with backslashes so that it can still be
    /// pasted.
    pub(super) fn fold_command(self, head: &str, words: &[String]) -> Vec<String> {
        let hang = measure_text_width(head);
        let lines = text::wrap_command(
            words,
            self.width()
                .map_or(usize::MAX, |width| width.saturating_sub(hang)),
        );
        let line = |(index, line): (usize, &String)| {
            let line = self.paint(line, Style::new().bold());
            if index == 0 {
                format!("{head}{line}")
            } else {
                self.indent(&line, hang + 2)
            }
        };
        lines.iter().enumerate().map(line).collect()
    }
}
