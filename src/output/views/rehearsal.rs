//! The answers of `rehearse` and `inspect`.

use indicatif::HumanBytes;

use super::check::verdict_style;
use super::parts::{field, findings_block, heading, point_field, traffic_light};
use crate::model::{Fate, InspectionItem, OperatorFate, RehearsalItem, Verdict};
use crate::output::table::{Row, Table};
use crate::output::{Stream, Ui};

/// The verdict on one release, with each operator's fate.
pub fn rehearsal_detail(ui: &Ui, item: &RehearsalItem) -> Vec<String> {
    let (out, rehearsal) = (Stream::Out, &item.rehearsal);
    let verdict = match item.verdict {
        // A graph does not show everything, so this must not read as a promise.
        Verdict::Safe => "no mismatch found".to_owned(),
        other => other.to_string(),
    };
    let mut lines = heading(out, &item.target);
    lines.extend(field(
        out,
        "Verdict",
        &out.paint(&verdict, verdict_style(item.verdict)),
    ));
    if let Some(point) = &rehearsal.restore_point {
        lines.extend(point_field(ui, out, "Tried with", "", point));
    }
    if !rehearsal.operators.is_empty() {
        lines.push(String::new());
        lines.extend(fate_table(ui, &rehearsal.operators));
        lines.push(String::new());
    }
    lines.extend(findings_block(ui, out, &rehearsal.findings));
    lines
}

pub fn fate_table(ui: &Ui, operators: &[OperatorFate]) -> Vec<String> {
    let id = ui.is_wide().then_some("ID");
    let mut table = Table::new(
        ui,
        ["FATE", "STATE"].into_iter().chain(id).chain(["OPERATOR"]),
    );
    for operator in operators {
        let is_lost = match operator.fate {
            Fate::Dropped => operator.state_bytes != Some(0),
            fate => fate == Fate::Incompatible,
        };
        let name = operator.name.as_ref().unwrap_or(&operator.id);
        let mut cells = vec![
            Some(operator.fate.to_string()),
            operator.state_bytes.map(size),
        ];
        if ui.is_wide() {
            cells.push(Some(operator.id.clone()));
        }
        cells.push(Some(ui.prose(name)));
        table.row(Row {
            cells,
            tint: Some((
                "FATE",
                traffic_light(operator.fate == Fate::Restored, is_lost),
            )),
            routine: false,
        });
    }
    table.lines()
}

/// A checkpoint or savepoint, with a row for each operator.
pub fn inspection_detail(ui: &Ui, item: &InspectionItem) -> Vec<String> {
    let out = Stream::Out;
    let kind = match item.savepoint {
        Some(true) => "savepoint",
        Some(false) => "checkpoint",
        None => "checkpoint or savepoint",
    };
    let mut lines = field(out, "Path", &Ui::plain(&item.path));
    lines.extend(field(out, "Is", &format!("{kind} {}", item.checkpoint_id)));
    lines.extend(field(out, "State", &size(item.state_bytes)));
    lines.push(String::new());
    let has_names = item
        .operators
        .iter()
        .any(|it| it.name.is_some() || it.uid.is_some());
    let names: &[_] = if has_names { &["UID", "NAME"] } else { &[] };
    let headers = ["ID", "PARALLELISM", "MAX", "STATE"].iter().chain(names);
    let mut table = Table::new(ui, headers.copied());
    for operator in &item.operators {
        let mut cells = vec![
            Some(operator.id.clone()),
            Some(operator.parallelism.to_string()),
            Some(operator.max_parallelism.to_string()),
            Some(size(operator.state_bytes)),
        ];
        if has_names {
            cells.extend([operator.uid.clone(), operator.name.clone()]);
        }
        table.row(Row {
            cells,
            ..Row::default()
        });
    }
    lines.extend(table.lines());
    lines
}

fn size(bytes: u64) -> String {
    HumanBytes(bytes).to_string()
}
