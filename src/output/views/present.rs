//! How resources are now: `status` and `check`.

use std::collections::HashMap;

use console::Style;

use super::{
    codes_cell, field, findings_block, heading, point_field, target_table, traffic_light,
    version_cell, without_reason,
};
use crate::model::{CheckItem, Component, Phase, RecreatedFrom, StatusItem, Target, Verdict};
use crate::output::progress::{replicas, timestamp, with_news};
use crate::output::table::Row;
use crate::output::{Stream, Ui};

fn phase_style(phase: Phase) -> Style {
    traffic_light(
        phase.is_healthy(),
        phase.has_failed() || phase == Phase::Degraded,
    )
}

fn verdict_style(verdict: Verdict) -> Style {
    traffic_light(verdict == Verdict::Safe, verdict == Verdict::Unsafe)
}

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
    if let Some(wanted) = status
        .wanted_version
        .as_ref()
        .filter(|_| status.wanted_version != status.version)
    {
        lines.extend(field(out, "Wanted", &Ui::plain(wanted)));
    }
    for (label, text) in &status.details {
        lines.extend(field(out, label, &ui.prose(text)));
    }
    if let Some(point) = &status.last_checkpoint {
        lines.extend(point_field(ui, out, "Checkpoint", "", point));
    }
    let name_width = crate::output::progress::name_width(&status.components);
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

pub fn status_table(ui: &Ui, items: &[StatusItem], all_namespaces: bool) -> Vec<String> {
    let headers: &[_] = if ui.is_wide() {
        &["PHASE", "VERSION", "WANTED", "FINDINGS", "SUMMARY"]
    } else {
        &["PHASE", "VERSION", "SUMMARY"]
    };
    target_table(
        ui,
        items,
        all_namespaces,
        headers,
        |StatusItem { status, .. }| {
            let mut cells = vec![
                Some(status.phase.to_string()),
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
    seen: HashMap<Target, (String, Vec<Component>)>,
}

impl StatusLog {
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
            let now = (
                format!("{}{version}: {}", status.phase, status.summary),
                status.components.clone(),
            );
            let last = before.remove(target).unwrap_or_default();
            if last != now {
                lines.push(line(target, &with_news(&now.0, &now.1, &last.1)));
            }
            self.seen.insert(target.clone(), now);
        }
        let mut gone: Vec<_> = before.keys().map(|target| line(target, "gone")).collect();
        gone.sort();
        [lines, gone].concat()
    }
}

pub fn check_detail(ui: &Ui, item: &CheckItem) -> Vec<String> {
    let (out, check) = (Stream::Out, &item.check);
    let mut lines = heading(out, &item.target);
    lines.extend(field(
        out,
        "Verdict",
        &out.paint(&check.verdict.to_string(), verdict_style(check.verdict)),
    ));
    if let Some(point) = &check.restore_point {
        lines.extend(point_field(ui, out, "Restores", "", point));
        let size = point
            .size_bytes
            .map(|bytes| format!("; size: {}", indicatif::HumanBytes(bytes)))
            .unwrap_or_default();
        lines.extend(field(
            out,
            "Source",
            &format!("{}; verified: {}{size}", point.source, point.verified),
        ));
    }
    lines.extend(findings_block(ui, out, &check.findings));
    lines
}

pub fn check_table(ui: &Ui, items: &[CheckItem], all_namespaces: bool) -> Vec<String> {
    let now = ui.now();
    let headers: &[_] = if ui.is_wide() {
        &["VERDICT", "RESTORES", "IF-RECREATED", "FINDINGS", "DETAIL"]
    } else {
        &["VERDICT", "RESTORES", "IF-RECREATED", "FINDINGS"]
    };
    target_table(
        ui,
        items,
        all_namespaces,
        headers,
        |CheckItem { check, .. }| {
            let point = check
                .restore_point
                .as_ref()
                .map(|point| match point.checkpoint_id {
                    _ if ui.is_wide() => point.describe(now),
                    Some(id) => format!("checkpoint {id}"),
                    None => format!("path in {}", point.source),
                });
            let recreated = check.recreated_from.as_ref().map(|from| match from {
                RecreatedFrom::Empty => "empty".to_owned(),
                RecreatedFrom::Path(path) if ui.is_wide() => path.clone(),
                RecreatedFrom::Path(_) => "old state".to_owned(),
            });
            let mut cells = vec![
                Some(check.verdict.to_string()),
                point,
                recreated,
                codes_cell(ui, &check.findings),
            ];
            let messages = || {
                check
                    .findings
                    .iter()
                    .map(|finding| finding.message.as_str())
                    .collect::<Vec<_>>()
                    .join("; ")
            };
            cells.extend(ui.is_wide().then(|| Some(messages())));
            Row {
                cells,
                tint: Some(("VERDICT", verdict_style(check.verdict))),
                routine: false,
            }
        },
    )
}
