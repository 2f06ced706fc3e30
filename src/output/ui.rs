//! Prints answers, findings and failures, masked. Data goes to stdout, the rest to stderr.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use console::Style;
use indicatif::{MultiProgress, ProgressDrawTarget};
use serde_json::Value;

use super::document::{Document, Item};
use super::format::Format;
use super::jsonpath::Template;
use super::stream::Stream;
use super::{json, text};
use crate::model::{Failure, Finding, Object, Severity, Skipped, Suggestion, Target};
use crate::secrets::mask::{self, Secrets};

/// The user's terminal or pipes. All that a command prints goes through here.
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
    /// The rows that the last frame of a watch took.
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
        text::printable(&mask::scrub_values(text)).into_owned()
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

    /// The width that a table must fit, if there is one.
    pub(super) fn table_width(&self) -> Option<usize> {
        if self.is_wide() {
            None
        } else {
            Stream::Out.width()
        }
    }

    /// Whether progress is shown as a live view, and not as a log.
    pub fn is_live(&self) -> bool {
        Stream::Err.is_terminal()
    }

    /// Whether stdout has lost its reader, so that a watch may as well end.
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

    /// Prints lines that are already fit for a terminal.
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

    /// Replaces the last frame at a terminal, in one write so that it does not flicker. Elsewhere
    /// it follows it.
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

    /// Stops the live view after Ctrl-C, whose echo has moved the cursor. The view stays as it is,
    /// and what follows starts on a new line.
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

    /// Prints a remark on stderr.
    pub fn note(&self, message: &str) {
        self.print(Stream::Err, &Stream::Err.fold("", &self.prose(message), 2));
    }

    /// A printer for the transport's warnings and logs, which come from outside the command's own
    /// task.
    pub fn notice(&self) -> Arc<dyn Fn(&str) + Send + Sync> {
        let bars = self.bars.clone();
        Arc::new(move |line| {
            drop(
                bars.suspend(|| writeln!(std::io::stderr(), "{}", Self::plain(&mask::scrub(line)))),
            )
        })
    }

    /// What would be left down if the process ended now.
    pub fn left_down(&self) -> Vec<String> {
        self.critical
            .borrow()
            .iter()
            .map(|(label, summary)| format!("{label}: {summary}"))
            .collect()
    }

    /// Adds the flags that chose the cluster to a suggested command, and masks its words.
    fn prepare_command(&self, command: &mut Suggestion) {
        command.aim(&self.aim);
        let secrets = self.secrets.borrow();
        for word in command.words_mut().iter_mut() {
            *word = Self::plain(&mask::scrub(&secrets.without_known(word)));
        }
    }

    /// `head`, then a command that can be pasted.
    pub fn command_lines(&self, stream: Stream, head: &str, command: &Suggestion) -> Vec<String> {
        let mut command = command.clone();
        self.prepare_command(&mut command);
        stream.fold_command(head, &command.quoted_words())
    }

    /// The findings as text, worst first. A command that several findings suggest is given once,
    /// after the last of them.
    pub fn finding_lines(&self, stream: Stream, findings: &[Finding]) -> Vec<String> {
        let is_shown = |finding: &&Finding| self.is_wide() || !finding.is_detail;
        let mut sorted: Vec<_> = findings.iter().filter(is_shown).collect();
        sorted.sort_by_key(|finding| finding.severity);
        let mut lines = Vec::new();
        for (index, finding) in sorted.iter().enumerate() {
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
            lines.extend(stream.fold(&head, &self.prose(&finding.message), 4));
            let comes_again = sorted
                .iter()
                .skip(index + 1)
                .any(|later| later.next == finding.next);
            if !comes_again && let Some(next) = &finding.next {
                lines.extend(self.command_lines(stream, "    next: ", next));
            }
        }
        lines
    }

    /// Prints the answer in the chosen format. `human` gives the lines of the default one.
    pub fn show<T: Item>(
        &self,
        document: &mut Document<T>,
        human: impl FnOnce(&[T]) -> Vec<String>,
    ) {
        self.show_frame(document, false, human);
    }

    /// From now on each document is one line, or one of a YAML stream.
    pub fn begin_stream(&self) {
        self.has_watched.set(true);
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
            Format::Json => self.emit_with(|out| json::write(out, document, streaming)),
            Format::JsonPath(_) if document.error.is_some() && document.items.is_empty() => {}
            Format::Yaml | Format::JsonPath(_) => {
                self.emit_document(&json::masked(document), streaming)
            }
            Format::Name => {
                let mut targets: Vec<_> = document.items.iter().filter_map(Item::target).collect();
                targets.dedup();
                let names = targets
                    .iter()
                    .map(|target| Self::plain(&target.qualified()));
                self.print(Stream::Out, &names.collect::<Vec<_>>());
            }
            _ if document.items.is_empty() && !watching => {}
            _ if watching => self.redraw(&human(&document.items)),
            _ => self.print(Stream::Out, &human(&document.items)),
        }
        if !watching {
            self.show_remarks(document);
        }
    }

    /// Prints a value as YAML, or through the JSONPath template.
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

    /// Prints on stderr what the answer holds besides its items.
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

    pub fn show_skipped(&self, all: &[Skipped]) {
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
        if let Some(next) = &failure.next {
            lines.extend(self.command_lines(Stream::Err, "  next: ", next));
        }
        self.print(Stream::Err, &lines);
    }

    /// Sorts the findings, masks the known secrets, and completes the suggested commands.
    pub(super) fn tidy<T: Item>(&self, document: &mut Document<T>) {
        let secrets = self.secrets.borrow();
        let tidy_findings = |findings: &mut [Finding]| {
            findings.sort_by_key(|finding| finding.severity);
            findings
                .iter_mut()
                .filter_map(|finding| finding.next.as_mut())
                .for_each(|next| self.prepare_command(next));
        };
        for item in &mut document.items {
            item.scrub(&secrets);
            tidy_findings(item.prose().0);
        }
        tidy_findings(&mut document.findings);
        for finding in &mut document.findings {
            finding.message = secrets.scrub(&finding.message);
        }
        if let Some(failure) = &mut document.error {
            failure.message = secrets.scrub(&failure.message);
            failure
                .next
                .iter_mut()
                .for_each(|next| self.prepare_command(next));
        }
    }
}
