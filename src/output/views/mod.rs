//! What people read: each answer as lines of text. This file has the parts that the views share.

mod past;
mod present;
mod writes;

use console::Style;
use serde_json::Value;

pub use self::past::*;
pub use self::present::*;
pub use self::writes::*;
use super::table::{Row, Table};
use super::{Item, Stream, Ui};
use crate::model::{Change, Finding, RestorePoint, Severity, Target};

const LABEL_WIDTH: usize = 12;

/// A labelled value. `value` is already fit for a terminal.
fn field(stream: Stream, label: &str, value: &str) -> Vec<String> {
    let label = if label.is_empty() {
        String::new()
    } else {
        format!("{label}:")
    };
    stream.fold(&format!("{label:LABEL_WIDTH$} "), value, LABEL_WIDTH + 1)
}

/// A restore point after some words. Where that is too long for a line, its path gets one to itself.
fn point_field(
    ui: &Ui,
    stream: Stream,
    label: &str,
    lead: &str,
    point: &RestorePoint,
) -> Vec<String> {
    let describe = |point: &RestorePoint| Ui::plain(&format!("{lead}{}", point.describe(ui.now())));
    let whole = describe(point);
    match (&point.path, point.checkpoint_id) {
        (Some(path), Some(_))
            if !stream.fits(LABEL_WIDTH + 1 + console::measure_text_width(&whole)) =>
        {
            let mut lines = field(
                stream,
                label,
                &describe(&RestorePoint {
                    path: None,
                    ..point.clone()
                }),
            );
            lines.push(stream.indent(&Ui::plain(path), LABEL_WIDTH + 1));
            lines
        }
        _ => field(stream, label, &whole),
    }
}

/// `what: why` without the why, where a blocker further down gives it.
fn without_reason<'t>(text: &'t str, findings: &[Finding]) -> &'t str {
    let is_given = |why: &str| {
        findings
            .iter()
            .any(|finding| finding.blocks() && finding.message.starts_with(why))
    };
    text.split_once(": ")
        .filter(|(_, why)| is_given(why))
        .map_or(text, |(what, _)| what)
}

fn findings_block(ui: &Ui, stream: Stream, findings: &[Finding]) -> Vec<String> {
    let head = (!findings.is_empty()).then(|| "Findings:".to_owned());
    head.into_iter()
        .chain(ui.finding_lines(stream, findings))
        .collect()
}

fn heading(stream: Stream, target: &Target) -> Vec<String> {
    [
        field(stream, "Name", &Ui::plain(&target.to_string())),
        field(stream, "Namespace", &Ui::plain(&target.namespace)),
    ]
    .concat()
}

fn traffic_light(good: bool, bad: bool) -> Style {
    match (good, bad) {
        (true, _) => Style::new().green(),
        (_, true) => Style::new().red().bold(),
        _ => Style::new().yellow(),
    }
}

/// A table whose rows begin with the target, and with its namespace where there are several.
fn target_table<T: Item>(
    ui: &Ui,
    items: &[T],
    all_namespaces: bool,
    headers: &[&'static str],
    row_of: impl Fn(&T) -> Row,
) -> Vec<String> {
    let namespace = all_namespaces.then_some("NAMESPACE");
    let mut table = Table::new(
        ui,
        namespace
            .into_iter()
            .chain(["NAME"])
            .chain(headers.iter().copied()),
    );
    for item in items {
        let target = item.target();
        let namespace = all_namespaces.then(|| Some(target.namespace.clone()));
        let mut row = row_of(item);
        row.cells
            .splice(..0, namespace.into_iter().chain([Some(target.to_string())]));
        table.row(row);
    }
    table.lines()
}

fn codes_cell(ui: &Ui, findings: &[Finding]) -> Option<String> {
    let mut codes: Vec<_> = findings
        .iter()
        .filter(|finding| finding.severity != Severity::Info)
        .map(|f| f.code.name)
        .collect();
    codes.dedup();
    Some(codes.join(if ui.table_width().is_some() {
        ", "
    } else {
        ","
    }))
}

/// An image's registry and folders rarely tell two versions apart, and never fit 80 columns.
fn version_cell(ui: &Ui, version: Option<&str>) -> Option<String> {
    let version = Ui::plain(version?);
    let narrow = ui.table_width().is_some();
    let short = version
        .rsplit('/')
        .next()
        .filter(|_| narrow)
        .map(|name| console::truncate_str(name, 32, "…").into_owned());
    Some(short.unwrap_or(version))
}

fn changes_block(stream: Stream, changes: &[Change]) -> Vec<String> {
    let side = |sign: &str, value: &Value, style: Style| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        (!value.is_null()).then(|| {
            format!(
                "    {}",
                stream.paint(&format!("{sign} {}", Ui::plain(&text)), style)
            )
        })
    };
    let lines = |change: &Change| {
        [
            Some(format!("  {}", Ui::plain(&change.path))),
            side("-", &change.from, Style::new().red()),
            side("+", &change.to, Style::new().green()),
        ]
    };
    let head = (!changes.is_empty()).then(|| "Changes:".to_owned());
    head.into_iter()
        .chain(changes.iter().flat_map(lines).flatten())
        .collect()
}
