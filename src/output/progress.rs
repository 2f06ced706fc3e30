//! Progress of one target: a live view at a terminal, and elsewhere a timestamped line for each
//! change.

use std::cell::OnceCell;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Stream, Ui, text};
use crate::model::{Component, Progress};

const BAR_WIDTH: u32 = 12;
/// The spinner and the time taken, which stand where a logged line has its time.
const MARGIN: usize = 10;

/// Shows the progress of one target until it is dropped.
pub struct Tracker<'u> {
    ui: &'u Ui,
    label: String,
    bar: OnceCell<ProgressBar>,
    /// The summary and the components last shown.
    last: (String, Vec<Component>),
    /// The target is one of many, so it gets a single line, which names it.
    pub compact: bool,
}

impl Ui {
    /// Begins to show the progress of the target called `label`.
    pub fn tracker(&self, label: String) -> Tracker<'_> {
        Tracker {
            ui: self,
            label: Ui::plain(&label),
            bar: OnceCell::new(),
            last: Default::default(),
            compact: false,
        }
    }
}

impl Tracker<'_> {
    /// Prints a line that stays, about something that happened.
    pub fn log(&self, message: &str) {
        let time = Stream::Err.paint(&timestamp(Stream::Err), console::Style::new().dim());
        self.ui.print(
            Stream::Err,
            &Stream::Err.fold(&format!("{time} "), &self.labelled(message), MARGIN),
        );
    }

    /// Shows how far the target has come, if that has changed.
    pub fn update(&mut self, progress: &Progress) {
        self.set_critical(progress.critical.then(|| progress.summary.clone()));
        let counted: Vec<_> = progress
            .components
            .iter()
            .filter(|it| it.total.is_some())
            .cloned()
            .collect();
        let (summary, shown) = &self.last;
        if *summary == progress.summary && *shown == counted {
            return;
        }
        match Stream::Err.width() {
            Some(width) => {
                let lines = self.live_view(
                    &progress.summary,
                    &counted,
                    width.saturating_sub(MARGIN + 1),
                );
                self.spinner()
                    .set_message(lines.join(&format!("\n{:MARGIN$}", "")));
            }
            None => self.log(&with_news(&progress.summary, &counted, shown)),
        }
        self.last = (progress.summary.clone(), counted);
    }

    /// Shows a message only at a terminal, for work that needs no line in a log.
    pub fn show_at_terminal(&self, message: &str) {
        if self.ui.is_live() {
            self.spinner().set_message(self.labelled(message));
        }
    }

    /// Adds the label, except at a terminal that follows only this target.
    fn labelled(&self, message: &str) -> String {
        let message = self.ui.prose(message);
        if self.compact || !self.ui.is_live() {
            format!("{}: {message}", self.label)
        } else {
            message
        }
    }

    fn live_view(&self, summary: &str, components: &[Component], width: usize) -> Vec<String> {
        if self.compact {
            return vec![console::truncate_str(&self.labelled(summary), width, "…").into_owned()];
        }
        let name_width = name_width(components);
        let mut lines = text::wrap(&self.labelled(&without_counts(summary, components)), width);
        lines.extend(
            components
                .iter()
                .map(|component| gauge(component, name_width)),
        );
        lines
    }

    fn spinner(&self) -> &ProgressBar {
        self.bar.get_or_init(|| self.new_spinner())
    }

    fn new_spinner(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>7} {msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let bar = self
            .ui
            .bars
            .add(ProgressBar::new_spinner().with_style(style));
        bar.enable_steady_tick(Duration::from_millis(120));
        bar
    }

    /// Notes what an interruption would now leave down, if anything.
    fn set_critical(&self, summary: Option<String>) {
        let mut critical = self.ui.critical.borrow_mut();
        critical.retain(|(label, _)| *label != self.label);
        critical.extend(summary.map(|summary| (self.label.clone(), summary)));
    }
}

impl Drop for Tracker<'_> {
    fn drop(&mut self) {
        self.set_critical(None);
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
            self.ui.bars.remove(&bar);
        }
    }
}

/// The time now in UTC, without the date at a terminal.
pub(super) fn timestamp(stream: Stream) -> String {
    let format = if stream.is_terminal() {
        "%H:%M:%SZ"
    } else {
        "%Y-%m-%dT%H:%M:%SZ"
    };
    jiff::Timestamp::now().strftime(format).to_string()
}

/// A log's line: the summary, and the counts that have changed and that it does not give itself.
pub(super) fn with_news(summary: &str, components: &[Component], before: &[Component]) -> String {
    let changed = components
        .iter()
        .filter(|component| !before.contains(component));
    let counts = changed.map(|component| format!("{} {}", component.name, replicas(component)));
    let news: Vec<_> = counts.filter(|count| !summary.contains(count)).collect();
    if news.is_empty() {
        summary.to_owned()
    } else {
        format!("{summary} [{}]", news.join("; "))
    }
}

/// The summary without the counts that the components' own lines below it give.
fn without_counts(summary: &str, components: &[Component]) -> String {
    let drop_count = |summary: String, component: &Component| {
        let both = format!("{} {}", component.name, replicas(component));
        let updated = both
            .rsplit_once(", ")
            .map_or(both.as_str(), |(updated, _)| updated);
        let lead = if summary.starts_with(updated) {
            "waiting for "
        } else {
            ""
        };
        format!(
            "{lead}{}",
            summary
                .replace(&both, &component.name)
                .replace(updated, &component.name)
        )
    };
    components.iter().fold(summary.to_owned(), drop_count)
}

/// `1/3 updated, 2 ready`.
pub(super) fn replicas(component: &Component) -> String {
    let count = |count: Option<u32>| count.map_or("?".to_owned(), |count| count.to_string());
    format!(
        "{}/{} updated, {} ready",
        count(component.updated),
        count(component.total),
        count(component.ready)
    )
}

/// The width of a column of names. A name that Kubernetes would never admit does not widen it.
pub(super) fn name_width(components: &[Component]) -> usize {
    components
        .iter()
        .map(|component| component.name.len())
        .max()
        .unwrap_or(0)
        .min(63)
}

/// A component's line in the live view: its name, a bar and its counts.
fn gauge(component: &Component, name_width: usize) -> String {
    let total = component.total.unwrap_or(0);
    let updated = component.updated.unwrap_or(0).min(total);
    let filled = updated
        .saturating_mul(BAR_WIDTH)
        .checked_div(total)
        .unwrap_or(BAR_WIDTH);
    let bar: String = (0..BAR_WIDTH)
        .map(|cell| if cell < filled { '█' } else { '░' })
        .collect();
    format!(
        "{:name_width$}  {bar}  {}",
        Ui::plain(&component.name),
        replicas(component)
    )
}
