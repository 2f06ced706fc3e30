//! Prints answers, findings and failures, masked. Data goes to stdout, the rest to stderr.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use console::Style;
use indicatif::{MultiProgress, ProgressDrawTarget};
use serde_json::Value;

use super::jsonpath::Template;
use super::mask::{self, Secrets};
use super::{Document, Format, Item, Stream, Tracker, text};
use crate::model::{Failure, Finding, Object, Severity, Suggestion, Target};

pub struct Ui {
    pub format: Format,
    no_headers: bool,
    /// The flags that chose the cluster, for suggested commands.
    aim: Vec<String>,
    secrets: RefCell<Secrets>,
    pub(super) bars: MultiProgress,
    /// What an interruption would leave down, by target.
    pub(super) critical: RefCell<Vec<(String, String)>>,
    /// The findings that a plan has shown, so that its result does not repeat them.
    pub(super) shown: RefCell<HashSet<(Target, String)>>,
    /// When the dump that stands in for the cluster was taken.
    pub as_of: Cell<Option<jiff::Timestamp>>,
    drawn_lines: Cell<usize>,
    has_watched: Cell<bool>,
    stdout_closed: Cell<bool>,
    stdout_error: RefCell<Option<String>>,
}

impl Ui {
    pub fn new(format: Format, no_headers: bool, aim: Vec<String>) -> Self {
        let target = if Stream::Err.is_terminal() {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        Self {
            format,
            no_headers,
            aim,
            secrets: RefCell::default(),
            bars: MultiProgress::with_draw_target(target),
            critical: RefCell::default(),
            shown: RefCell::default(),
            as_of: Cell::new(None),
            drawn_lines: Cell::new(0),
            has_watched: Cell::new(false),
            stdout_closed: Cell::new(false),
            stdout_error: RefCell::default(),
        }
    }

    /// Notes the secrets in a spec or object, to mask them wherever a later message quotes them.
    pub fn learn(&self, owner: &Object, value: &Value) {
        self.secrets.borrow_mut().learn(owner, value);
    }

    /// A spec or manifest without its secrets, or any met before.
    pub fn concealed(&self, value: &Value) -> Value {
        self.secrets.borrow().clone().concealed(value)
    }

    /// A name, path or image, fit for a terminal.
    pub fn plain(text: &str) -> String {
        text::printable(&mask::scrub(text)).into_owned()
    }

    /// Free text, fit for a terminal.
    pub fn prose(&self, text: &str) -> String {
        text::printable(&self.secrets.borrow().scrub(text)).into_owned()
    }

    /// The time from which ages count.
    pub fn now(&self) -> jiff::Timestamp {
        self.as_of.get().unwrap_or_else(jiff::Timestamp::now)
    }

    pub fn is_wide(&self) -> bool {
        self.format == Format::Wide
    }

    pub(super) fn shows_headers(&self) -> bool {
        !self.no_headers
    }

    pub(super) fn table_width(&self) -> Option<usize> {
        Stream::Out.width().filter(|_| !self.is_wide())
    }

    pub fn is_live(&self) -> bool {
        Stream::Err.is_terminal()
    }

    /// Nobody reads stdout any more, so a watch may as well end.
    pub fn is_unread(&self) -> bool {
        self.stdout_closed.get()
    }

    /// Why output was lost, other than to a closed pipe.
    pub fn lost_output(&self) -> Option<String> {
        self.stdout_error.borrow().clone()
    }

    /// Writes to stdout as it is.
    pub fn emit(&self, data: &str) {
        self.emit_with(|out| out.write_all(data.as_bytes()));
    }

    fn emit_with(&self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) {
        let written = self.bars.suspend(|| {
            let mut out = std::io::BufWriter::new(std::io::stdout().lock());
            write(&mut out).and_then(|()| out.flush())
        });
        if let Err(error) = written {
            self.stdout_closed.set(true);
            self.stdout_error.replace(
                (error.kind() != std::io::ErrorKind::BrokenPipe).then(|| error.to_string()),
            );
        }
    }

    /// Lines that are already fit for a terminal.
    pub fn print(&self, stream: Stream, lines: &[String]) {
        let text: String = lines
            .iter()
            .flat_map(|line| [line.as_str(), "\n"])
            .collect();
        match stream {
            Stream::Out => self.emit(&text),
            // With stderr gone there is nobody left to tell.
            Stream::Err => drop(
                self.bars
                    .suspend(|| std::io::stderr().write_all(text.as_bytes())),
            ),
        }
    }

    /// Replaces the last frame at a terminal, in one write so that it does not flicker. Elsewhere it follows it.
    fn redraw(&self, lines: &[String]) {
        let Some((height, width)) = Stream::Out.size() else {
            return self.print(Stream::Out, lines);
        };
        // What has scrolled off the top cannot be replaced.
        let (lines, rows) = text::fit_screen(lines, height.saturating_sub(1), width);
        let erase = match self.drawn_lines.replace(rows) {
            0 => String::new(),
            drawn => format!("\r\x1b[{drawn}A\x1b[J"),
        };
        self.emit(&lines.iter().fold(erase, |frame, line| frame + line + "\n"));
    }

    /// After Ctrl-C. Its echo has moved the cursor, so the live view stays as it is, and the next line starts afresh.
    pub fn freeze(&self) {
        self.bars.set_draw_target(ProgressDrawTarget::hidden());
        self.gap(Stream::Err);
    }

    /// An empty line, which only a terminal gets.
    pub fn gap(&self, stream: Stream) {
        if stream.is_terminal() {
            self.print(stream, &[String::new()]);
        }
    }

    pub fn note(&self, message: &str) {
        self.print(Stream::Err, &Stream::Err.fold("", &self.prose(message), 2));
    }

    /// For the transport's warnings and logs, which come from outside the command's own task.
    pub fn notice(&self) -> Arc<dyn Fn(&str) + Send + Sync> {
        let bars = self.bars.clone();
        Arc::new(move |line| {
            drop(bars.suspend(|| writeln!(std::io::stderr(), "{}", Self::plain(line))))
        })
    }

    pub fn tracker(&self, label: String) -> Tracker<'_> {
        Tracker::new(self, label)
    }

    /// What would be left down if the process ended now.
    pub fn left_down(&self) -> Vec<String> {
        self.critical
            .borrow()
            .iter()
            .map(|(label, summary)| format!("{label}: {summary}"))
            .collect()
    }

    fn aimed(&self, command: &mut Suggestion) {
        command.aim(&self.aim);
        let secrets = self.secrets.borrow();
        command
            .words_mut()
            .iter_mut()
            .for_each(|word| *word = Self::plain(&secrets.without_known(word)));
    }

    /// `head`, then a command that can be pasted.
    pub fn command_lines(&self, stream: Stream, head: &str, command: &Suggestion) -> Vec<String> {
        let mut command = command.clone();
        self.aimed(&mut command);
        stream.fold_command(head, &command.quoted_words())
    }

    /// Worst first. A command that several findings suggest is given once, after the last of them.
    pub fn finding_lines(&self, stream: Stream, findings: &[Finding]) -> Vec<String> {
        let mut sorted: Vec<_> = findings.iter().collect();
        sorted.sort_by_key(|finding| finding.severity);
        let lines = |(index, finding): (usize, &&Finding)| {
            let style = match finding.severity {
                Severity::Blocker => Style::new().red().bold(),
                Severity::Warning => Style::new().yellow(),
                Severity::Info => Style::new().cyan(),
            };
            let head = format!(
                "  {} [{}] ",
                stream.paint(&finding.severity.to_string(), style),
                finding.code.name
            );
            let mut lines = stream.fold(&head, &self.prose(&finding.message), 4);
            let comes_again = sorted
                .iter()
                .skip(index + 1)
                .any(|later| later.next == finding.next);
            let next = finding.next.iter().filter(|_| !comes_again);
            lines.extend(next.flat_map(|next| self.command_lines(stream, "    next: ", next)));
            lines
        };
        sorted.iter().enumerate().flat_map(lines).collect()
    }

    /// Prints the answer in the chosen format. `human` gives the lines of the default one.
    pub fn show<T: Item>(
        &self,
        document: &mut Document<T>,
        human: impl FnOnce(&[T]) -> Vec<String>,
    ) {
        self.show_frame(document, false, human);
    }

    /// With `watching`, a document is one line, and a table replaces the last one.
    pub fn show_frame<T: Item>(
        &self,
        document: &mut Document<T>,
        watching: bool,
        human: impl FnOnce(&[T]) -> Vec<String>,
    ) {
        self.tidy(document);
        // A watch says what it skips once, ahead of the frames.
        let first_frame = watching && !self.has_watched.replace(true);
        if first_frame {
            self.show_remarks(document);
        }
        // The failure that ends a watch is one more document of its stream.
        let streaming = self.has_watched.get();
        match &self.format {
            Format::Json => self.emit_with(|out| write_json(out, document, streaming)),
            Format::JsonPath(_) if document.error.is_some() && document.items.is_empty() => {}
            Format::Yaml | Format::JsonPath(_) => {
                self.emit_document(&masked_json(document), streaming)
            }
            Format::Name => {
                let mut items: Vec<_> = document.items.iter().collect();
                items.dedup_by_key(|item| item.target());
                self.print(
                    Stream::Out,
                    &items.into_iter().map(Item::name).collect::<Vec<_>>(),
                );
            }
            _ if document.items.is_empty() && !watching => {}
            _ if watching => self.redraw(&human(&document.items)),
            _ => self.print(Stream::Out, &human(&document.items)),
        }
        if !watching {
            self.show_remarks(document);
        }
    }

    /// As YAML, or through the JSONPath template.
    pub fn emit_document(&self, document: &Value, watching: bool) {
        let (text, before, after) = match &self.format {
            Format::JsonPath(template) => (
                Template::parse(template).and_then(|template| template.render(document)),
                "",
                "\n",
            ),
            _ => (Ok(crate::manifest::to_yaml(document)), "---\n", ""),
        };
        match text.as_deref().map(text::escape_in_document) {
            Ok(text) if watching => self.emit(&format!("{before}{text}{after}")),
            Ok(text) => self.emit(&text),
            Err(error) => drop(self.stdout_error.replace(Some(error.clone()))),
        }
    }

    fn show_remarks<T>(&self, document: &Document<T>) {
        if !self.format.is_document() {
            self.print(
                Stream::Err,
                &self.finding_lines(Stream::Err, &document.findings),
            );
            self.show_skipped(&document.skipped);
        }
        if let Some(failure) = &document.error {
            self.show_failure(failure);
        }
    }

    pub fn show_skipped(&self, all: &[crate::model::Skipped]) {
        for skipped in all {
            let name = skipped
                .name
                .as_ref()
                .map(|name| format!(" {name}"))
                .unwrap_or_default();
            let place = skipped
                .namespace
                .as_ref()
                .map(|namespace| format!(" in {namespace}"))
                .unwrap_or_default();
            self.note(&format!(
                "skipped {}{name}{place}: {}",
                skipped.kind, skipped.reason
            ));
        }
    }

    pub fn show_failure(&self, failure: &Failure) {
        let head = format!(
            "{} ",
            Stream::Err.paint("error:", Style::new().red().bold())
        );
        let mut lines = Stream::Err.fold(&head, &self.prose(&failure.message), 2);
        lines.extend(
            failure
                .next
                .iter()
                .flat_map(|next| self.command_lines(Stream::Err, "  next: ", next)),
        );
        self.print(Stream::Err, &lines);
    }

    fn tidy<T: Item>(&self, document: &mut Document<T>) {
        let secrets = self.secrets.borrow();
        let tidy_findings = |findings: &mut [Finding]| {
            findings.sort_by_key(|finding| finding.severity);
            findings
                .iter_mut()
                .filter_map(|finding| finding.next.as_mut())
                .for_each(|next| self.aimed(next));
        };
        for item in &mut document.items {
            item.scrub(&secrets);
            tidy_findings(item.prose().0);
        }
        tidy_findings(&mut document.findings);
        document
            .findings
            .iter_mut()
            .for_each(|finding| finding.message = secrets.scrub(&finding.message));
        if let Some(failure) = &mut document.error {
            failure.message = secrets.scrub(&failure.message);
            failure.next.iter_mut().for_each(|next| self.aimed(next));
        }
    }
}

/// With every string cleared of the secrets that its form gives away. Commands were cleared word by word.
fn masked_json(value: &impl serde::Serialize) -> Value {
    fn walk(value: &mut Value) {
        match value {
            Value::String(text) => {
                if let std::borrow::Cow::Owned(masked) = mask::scrub(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(walk),
            Value::Object(map) => map
                .iter_mut()
                .filter(|(key, _)| *key != "next")
                .for_each(|(_, member)| walk(member)),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).unwrap_or_default();
    walk(&mut value);
    value
}

/// Item by item, so that a fleet's answer is never in memory twice.
fn write_json<T: Item>(
    out: &mut dyn Write,
    document: &mut Document<T>,
    one_line: bool,
) -> std::io::Result<()> {
    let render = |value: &Value, indent: &str| {
        let text = if one_line {
            value.to_string()
        } else {
            format!("{value:#}").replace('\n', indent)
        };
        text::escape_in_document(&text).into_owned()
    };
    let items = std::mem::take(&mut document.items);
    let frame = render(&masked_json(&*document), "\n");
    document.items = items;
    let (key, item_indent, end_indent) = if one_line {
        ("\"items\":[", "", "")
    } else {
        ("\"items\": [", "\n    ", "\n  ")
    };
    let (head, tail) = frame.split_once(key).unwrap_or((&frame, ""));
    write!(out, "{head}{key}")?;
    for (index, item) in document.items.iter().enumerate() {
        write!(
            out,
            "{}{item_indent}{}",
            if index > 0 { "," } else { "" },
            render(&masked_json(item), item_indent)
        )?;
    }
    writeln!(
        out,
        "{}{tail}",
        if document.items.is_empty() {
            ""
        } else {
            end_indent
        }
    )
}
