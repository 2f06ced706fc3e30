//! The parts that the views share: labelled fields, blocks, cells and colours.

use console::Style;
use serde_json::Value;

use crate::model::{Change, Finding, RestorePoint, Severity, Target};
use crate::output::table::{Row, Table};
use crate::output::{Item, Stream, Ui};

pub const LABEL_WIDTH: usize = 12;

/// A labelled value. `value` is already fit for a terminal.
pub fn field(stream: Stream, label: &str, value: &str) -> Vec<String> {
    let label = if label.is_empty() {
        String::new()
    } else {
        format!("{label}:")
    };
    stream.fold(&format!("{label:LABEL_WIDTH$} "), value, LABEL_WIDTH + 1)
}

/// A restore point after some words. Where that is too long for a line, its path gets one to
/// itself.
pub fn point_field(
    ui: &Ui,
    stream: Stream,
    label: &str,
    lead: &str,
    point: &RestorePoint,
) -> Vec<String> {
    let describe = |point: &RestorePoint| Ui::plain(&format!("{lead}{}", point.describe(ui.now())));
    let whole = describe(point);
    let fits = stream.fits(LABEL_WIDTH + 1 + console::measure_text_width(&whole));
    if !fits
        && point.checkpoint_id.is_some()
        && let Some(path) = &point.path
    {
        let without_path = RestorePoint {
            path: None,
            ..point.clone()
        };
        let mut lines = field(stream, label, &describe(&without_path));
        lines.push(stream.indent(&Ui::plain(path), LABEL_WIDTH + 1));
        return lines;
    }
    field(stream, label, &whole)
}

/// `what: why` without the why, where a blocker further down gives it.
pub fn without_reason<'t>(text: &'t str, findings: &[Finding]) -> &'t str {
    let is_given = |why: &str| {
        findings
            .iter()
            .any(|finding| finding.blocks() && finding.message.starts_with(why))
    };
    match text.split_once(": ") {
        Some((what, why)) if is_given(why) => what,
        _ => text,
    }
}

/// The findings under a heading. Nothing if there are none.
pub fn findings_block(ui: &Ui, stream: Stream, findings: &[Finding]) -> Vec<String> {
    let lines = ui.finding_lines(stream, findings);
    let head = (!lines.is_empty()).then(|| "Findings:".to_owned());
    head.into_iter().chain(lines).collect()
}

/// The name and namespace with which every detail view opens.
pub fn heading(stream: Stream, target: &Target) -> Vec<String> {
    [
        field(stream, "Name", &Ui::plain(&target.to_string())),
        field(stream, "Namespace", &Ui::plain(&target.namespace)),
    ]
    .concat()
}

/// Green for good, red for bad, and yellow for neither.
pub fn traffic_light(good: bool, bad: bool) -> Style {
    if good {
        Style::new().green()
    } else if bad {
        Style::new().red().bold()
    } else {
        Style::new().yellow()
    }
}

/// A table whose rows begin with the target, and with its namespace where there are several.
pub fn target_table<T: Item>(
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
        let Some(target) = item.target() else {
            continue;
        };
        let namespace = all_namespaces.then(|| Some(target.namespace.clone()));
        let mut row = row_of(item);
        row.cells
            .splice(..0, namespace.into_iter().chain([Some(target.to_string())]));
        table.row(row);
    }
    table.lines()
}

/// The codes of the blockers and warnings. Off a terminal they are one word, for `awk` and `cut`.
pub fn codes_cell(ui: &Ui, findings: &[Finding]) -> Option<String> {
    let mut codes: Vec<_> = findings
        .iter()
        .filter(|finding| finding.severity != Severity::Info)
        .map(|f| f.code.name)
        .collect();
    codes.dedup();
    let separator = if ui.table_width().is_some() {
        ", "
    } else {
        ","
    };
    Some(codes.join(separator))
}

/// A version for a table. At a terminal an image loses its registry and folders, which rarely tell
/// two versions apart and never fit 80 columns.
pub fn version_cell(ui: &Ui, version: Option<&str>) -> Option<String> {
    let version = Ui::plain(version?);
    if ui.table_width().is_none() {
        return Some(version);
    }
    let name = version.rsplit('/').next()?;
    Some(console::truncate_str(name, 32, "…").into_owned())
}

/// Each changed field with its old and new value, under a heading. Nothing if there are none.
pub fn changes_block(stream: Stream, changes: &[Change]) -> Vec<String> {
    if changes.is_empty() {
        return Vec::new();
    }
    let side = |sign: &str, value: &Value, style: Style| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        format!(
            "    {}",
            stream.paint(&format!("{sign} {}", Ui::plain(&text)), style)
        )
    };
    let mut lines = vec!["Changes:".to_owned()];
    for change in changes {
        lines.push(format!("  {}", Ui::plain(&change.path)));
        if !change.from.is_null() {
            lines.push(side("-", &change.from, Style::new().red()));
        }
        if !change.to.is_null() {
            lines.push(side("+", &change.to, Style::new().green()));
        }
    }
    lines
}
