//! The answer of `status`.

use std::collections::HashMap;

use console::Style;

use super::parts::{
    codes_cell, field, findings_block, heading, point_field, target_table, traffic_light,
    version_cell, without_reason,
};
use crate::model::{Component, Phase, StatusItem, Target, time};
use crate::output::progress::{name_width, replicas, timestamp, with_news};
use crate::output::table::Row;
use crate::output::{Stream, Ui};

fn phase_style(phase: Phase) -> Style {
    traffic_light(
        phase.is_healthy(),
        phase.has_failed() || phase == Phase::Degraded,
    )
}

/// The status of one resource in full.
pub fn status_detail(ui: &Ui, item: &StatusItem) -> Vec<String> {
    let (out, status) = (Stream::Out, &item.status);
    let summary = without_reason(&status.summary, &status.findings);
    let mut lines = heading(out, &item.target);
    lines.extend(field(
        out,
        "Phase",
        &out.paint(&status.phase.to_string(), phase_style(status.phase)),
    ));
    lines.extend(field(out, "Summary", &ui.prose(summary)));
    lines.extend(field(
        out,
        "Deployed",
        &Ui::plain(status.version.as_deref().unwrap_or("<none>")),
    ));
    if status.wanted_version != status.version
        && let Some(wanted) = &status.wanted_version
    {
        lines.extend(field(out, "Wanted", &Ui::plain(wanted)));
    }
    for (label, text) in &status.details {
        lines.extend(field(out, label, &ui.prose(text)));
    }
    if let Some(point) = &status.last_checkpoint {
        lines.extend(point_field(ui, out, "Checkpoint", "", point));
    }
    let name_width = name_width(&status.components);
    for (index, component) in status.components.iter().enumerate() {
        let line = format!(
            "{:name_width$}  {}",
            Ui::plain(&component.name),
            replicas(component)
        );
        lines.extend(field(
            out,
            if index == 0 { "Components" } else { "" },
            &line,
        ));
    }
    lines.extend(findings_block(ui, out, &status.findings));
    lines
}

/// One row for each resource.
pub fn status_table(ui: &Ui, items: &[StatusItem], all_namespaces: bool) -> Vec<String> {
    let headers: &[_] = if ui.is_wide() {
        &["PHASE", "SINCE", "VERSION", "WANTED", "FINDINGS", "SUMMARY"]
    } else {
        &["PHASE", "SINCE", "VERSION", "SUMMARY"]
    };
    target_table(
        ui,
        items,
        all_namespaces,
        headers,
        |StatusItem { status, .. }| {
            let mut cells = vec![
                Some(status.phase.to_string()),
                status.since.map(|since| time::age(since, ui.now())),
                version_cell(ui, status.version.as_deref()),
            ];
            if ui.is_wide() {
                cells.extend([
                    status.wanted_version.clone(),
                    codes_cell(ui, &status.findings),
                ]);
            }
            cells.push(Some(status.summary.clone()));
            Row {
                cells,
                tint: Some(("PHASE", phase_style(status.phase))),
                routine: status.phase.is_healthy(),
            }
        },
    )
}

/// A watch off a terminal: a timestamped line for each resource that has changed.
#[derive(Default)]
pub struct StatusLog {
    /// The summary and the components last shown for each resource.
    seen: HashMap<Target, (String, Vec<Component>)>,
}

impl StatusLog {
    /// A line for each resource that has changed or gone since the last call.
    pub fn news(&mut self, ui: &Ui, items: &[StatusItem], all_namespaces: bool) -> Vec<String> {
        let line = |target: &Target, news: &str| {
            let namespace = if all_namespaces {
                format!(" in {}", target.namespace)
            } else {
                String::new()
            };
            ui.prose(&format!(
                "{} {target}{namespace}: {news}",
                timestamp(Stream::Out)
            ))
        };
        let mut before = std::mem::take(&mut self.seen);
        let mut lines = Vec::new();
        for StatusItem { target, status } in items {
            let version = status
                .version
                .as_ref()
                .map(|version| format!(" ({version})"))
                .unwrap_or_default();
            let summary = format!("{}{version}: {}", status.phase, status.summary);
            let (last_summary, last_components) = before.remove(target).unwrap_or_default();
            if last_summary != summary || last_components != status.components {
                let news = with_news(&summary, &status.components, &last_components);
                lines.push(line(target, &news));
            }
            self.seen
                .insert(target.clone(), (summary, status.components.clone()));
        }
        let mut gone: Vec<_> = before.keys().map(|target| line(target, "gone")).collect();
        gone.sort();
        [lines, gone].concat()
    }
}
