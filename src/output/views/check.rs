//! The answer of `check`.

use console::Style;

use super::parts::{
    codes_cell, field, findings_block, heading, point_field, target_table, traffic_light,
};
use crate::model::{Check, CheckItem, RecreatedFrom, Verdict, Verified};
use crate::output::table::Row;
use crate::output::{Stream, Ui};

pub(super) fn verdict_style(verdict: Verdict) -> Style {
    traffic_light(verdict == Verdict::Safe, verdict == Verdict::Unsafe)
}

/// The verdict on one resource in full.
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
        let mut evidence = point.evidence();
        if point.verified != Verified::Files {
            evidence.push_str(" (--deep does that)");
        }
        lines.extend(field(out, "Evidence", &evidence));
        if let Some(bytes) = point.size_bytes {
            lines.extend(field(
                out,
                "Size",
                &indicatif::HumanBytes(bytes).to_string(),
            ));
        }
    }
    lines.extend(findings_block(ui, out, &check.findings));
    lines
}

/// One row for each resource.
pub fn check_table(ui: &Ui, items: &[CheckItem], all_namespaces: bool) -> Vec<String> {
    let headers: &[_] = if ui.is_wide() {
        &["VERDICT", "RESTORES", "IF-RECREATED", "FINDINGS", "DETAIL"]
    } else {
        &["VERDICT", "RESTORES", "FINDINGS"]
    };
    target_table(ui, items, all_namespaces, headers, |item| {
        check_row(ui, &item.check)
    })
}

fn check_row(ui: &Ui, check: &Check) -> Row {
    let point = check
        .restore_point
        .as_ref()
        .map(|point| match point.checkpoint_id {
            _ if ui.is_wide() => point.describe(ui.now()),
            Some(id) => format!("checkpoint {id}"),
            None => format!("path in {}", point.source),
        });
    let verdict = Some(check.verdict.to_string());
    let codes = codes_cell(ui, &check.findings);
    let cells = if ui.is_wide() {
        let recreated = check.recreated_from.as_ref().map(|from| match from {
            RecreatedFrom::Empty => "empty".to_owned(),
            RecreatedFrom::Path(path) => path.clone(),
        });
        let messages = check
            .findings
            .iter()
            .map(|finding| finding.message.as_str());
        let detail = Some(messages.collect::<Vec<_>>().join("; "));
        vec![verdict, point, recreated, codes, detail]
    } else {
        vec![verdict, point, codes]
    };
    Row {
        cells,
        tint: Some(("VERDICT", verdict_style(check.verdict))),
        routine: false,
    }
}
