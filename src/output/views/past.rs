//! What came before: `history`, `restore-points` and `diff`.

use super::{changes_block, field, findings_block, heading, traffic_light, version_cell};
use crate::model::{DiffItem, Health, RestorePointItem, RevisionItem, time};
use crate::output::table::{Row, Table};
use crate::output::{Stream, Ui};

pub fn history_table(ui: &Ui, items: &[RevisionItem]) -> Vec<String> {
    let now = ui.now();
    let wide = if ui.is_wide() {
        &["ID", "STORED", "USER", "STATE"][..]
    } else {
        &[]
    };
    let table = |earlier_life: bool| {
        let headers = ["REVISION", "AGE", "VERSION", "HEALTH", "SOURCE"]
            .iter()
            .chain(wide)
            .chain(&["CAUSE"]);
        let mut table = Table::new(ui, headers.copied());
        for item in items
            .iter()
            .filter(|item| item.earlier_life == earlier_life)
        {
            let mut cells = vec![
                Some(format!(
                    "{}{}",
                    item.revision,
                    if item.current { "*" } else { "" }
                )),
                item.time.map(|time| time::age(time, now)),
                version_cell(ui, item.version.as_deref()),
                Some(if item.applied {
                    item.health.to_string()
                } else {
                    "not-applied".to_owned()
                }),
                Some(item.source.to_string()),
            ];
            if ui.is_wide() {
                cells.extend([
                    Some(item.id.clone()),
                    Some(item.stored.to_string()),
                    item.user.clone(),
                ]);
                cells.push(item.restore_points.first().map(|point| point.describe(now)));
            }
            // The API server's name for a client that gives none.
            let by = item
                .user
                .as_ref()
                .filter(|user| !ui.is_wide() && *user != "unknown")
                .map(|user| format!("by {user}"));
            cells.push(Some(
                [item.cause.clone(), by]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(", "),
            ));
            let style = traffic_light(item.health == Health::Good, item.health == Health::Failed);
            table.row(Row {
                cells,
                tint: Some(("HEALTH", style)),
                routine: false,
            });
        }
        table.lines()
    };
    if !items.iter().any(|item| item.earlier_life) {
        return table(false);
    }
    let title = |text: &str| Vec::from_iter(ui.shows_headers().then(|| text.to_owned()));
    [
        title("An earlier resource of this name:"),
        table(true),
        title("\nThis resource:"),
        table(false),
    ]
    .concat()
}

pub fn revision_detail(ui: &Ui, item: &RevisionItem) -> Vec<String> {
    let out = Stream::Out;
    let now = ui.now();
    let flags = [
        (item.current, ", current"),
        (!item.stored, ", not stored"),
        (!item.applied, ", never applied"),
        (item.earlier_life, ", earlier life"),
    ];
    let flags: String = flags
        .into_iter()
        .filter_map(|(holds, text)| holds.then_some(text))
        .collect();
    let mut fields = vec![
        (
            "Revision",
            Some(format!("{} (id {}{flags})", item.revision, item.id)),
        ),
        ("Version", item.version.clone()),
        ("Health", Some(item.health.to_string())),
        ("Outcome", item.outcome.map(|outcome| outcome.to_string())),
        ("Source", Some(item.source.to_string())),
        (
            "Time",
            item.time
                .map(|time| format!("{time:.0} ({} ago)", time::age(time, now))),
        ),
        ("User", item.user.clone()),
        ("Cause", item.cause.clone()),
        (
            "Accepted",
            Some(item.accepted.join(", ")).filter(|codes| !codes.is_empty()),
        ),
        ("Job ID", item.job_id.clone()),
    ];
    fields.extend(
        item.restore_points
            .iter()
            .map(|point| ("State", Some(point.describe(now)))),
    );
    let mut lines = heading(out, &item.target);
    lines.extend(
        fields
            .into_iter()
            .filter_map(|(label, value)| Some(field(out, label, &Ui::plain(&value?))))
            .flatten(),
    );
    if let Some(spec) = &item.spec {
        lines.push("Spec:".to_owned());
        lines.extend(
            crate::manifest::to_yaml(spec)
                .lines()
                .map(|line| format!("  {}", ui.prose(line))),
        );
    }
    lines
}

/// Enough of a restore point to choose it by: its age and source, and its path.
pub fn restore_point_choice(ui: &Ui, item: &RestorePointItem) -> (String, String) {
    let age = item
        .point
        .time
        .map_or("?".to_owned(), |time| time::age(time, ui.now()));
    (
        format!("{age:>5}  {:<11}  ", item.point.source.to_string()),
        item.point.path.clone().unwrap_or_default(),
    )
}

pub fn restore_point_table(ui: &Ui, items: &[RestorePointItem]) -> Vec<String> {
    let now = ui.now();
    let wide = if ui.is_wide() {
        &["JOB-ID", "SIZE"][..]
    } else {
        &[]
    };
    let mut table = Table::new(
        ui,
        ["AGE", "SOURCE", "CHECKPOINT", "VERIFIED"]
            .iter()
            .chain(wide)
            .chain(&["PATH"])
            .copied(),
    );
    for RestorePointItem { point, .. } in items {
        let mut cells = vec![
            point.time.map(|time| time::age(time, now)),
            Some(point.source.to_string()),
            point.checkpoint_id.map(|id| id.to_string()),
            Some(point.verified.to_string()),
        ];
        if ui.is_wide() {
            cells.extend([
                point.job_id.clone(),
                point
                    .size_bytes
                    .map(|bytes| indicatif::HumanBytes(bytes).to_string()),
            ]);
        }
        cells.push(point.path.clone());
        table.row(Row {
            cells,
            ..Row::default()
        });
    }
    table.lines()
}

pub fn diff_detail(ui: &Ui, item: &DiffItem) -> Vec<String> {
    let out = Stream::Out;
    let side = |revision: Option<u32>, otherwise: &str| {
        revision.map_or(otherwise.to_owned(), |number| format!("revision {number}"))
    };
    let mut lines = heading(out, &item.target);
    lines.extend(field(
        out,
        "Compared",
        &format!(
            "{} with {}",
            side(item.from_revision, "the live spec"),
            side(item.to_revision, "the manifest")
        ),
    ));
    lines.extend(field(out, "Effect", &ui.prose(&item.effect)));
    lines.extend(if item.changes.is_empty() {
        field(out, "Changes", "none")
    } else {
        changes_block(out, &item.changes)
    });
    lines.extend(findings_block(ui, out, &item.findings));
    lines
}
