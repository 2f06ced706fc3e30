//! The answer of `restore-points`, and the choices that `restore` offers.

use crate::model::{RestorePointItem, time};
use crate::output::Ui;
use crate::output::table::{Row, Table};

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
