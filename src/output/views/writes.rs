//! Plans, and how writes ended.

use console::Style;

use super::parts::{
    LABEL_WIDTH, changes_block, codes_cell, field, findings_block, point_field, target_table,
    traffic_light, without_reason,
};
use crate::model::{Finding, Outcome, Plan, ResultItem, Severity};
use crate::output::table::Row;
use crate::output::{Stream, Ui};

/// The plan for one target. `preview` holds its diff, steps and findings, and `title` says what it
/// is for.
pub fn plan_detail(
    ui: &Ui,
    stream: Stream,
    title: &str,
    context: &str,
    preview: &ResultItem,
    plan: &Plan,
) -> Vec<String> {
    let mut lines = field(
        stream,
        "Plan",
        &Ui::plain(&format!("{title} {}", preview.target)),
    );
    lines.extend(field(
        stream,
        "Where",
        &Ui::plain(&format!(
            "context {context}, namespace {}",
            preview.target.namespace
        )),
    ));
    if let Some(number) = plan.toward {
        lines.extend(field(
            stream,
            "Back to",
            &Ui::plain(&format!(
                "revision {number} ({})",
                preview.version.as_deref().unwrap_or("no version")
            )),
        ));
    }
    if let Some(effect) = &preview.effect {
        lines.extend(field(
            stream,
            "Effect",
            &ui.prose(without_reason(effect, &preview.findings)),
        ));
    }
    if let Some(state) = &plan.state {
        let description = ui.prose(&state.description);
        lines.extend(match &state.point {
            Some(point) => {
                point_field(ui, stream, "State from", &format!("{description}: "), point)
            }
            None => field(stream, "State from", &description),
        });
    }
    for (index, discarded) in plan.discards.iter().enumerate() {
        lines.extend(field(
            stream,
            if index == 0 { "Discards" } else { "" },
            &ui.prose(discarded),
        ));
    }
    for (index, step) in preview.steps.iter().enumerate() {
        let head = format!(
            "{:LABEL_WIDTH$} {}. ",
            if index == 0 { "Steps:" } else { "" },
            index + 1
        );
        lines.extend(stream.fold(&head, &Ui::plain(step), head.len()));
    }
    lines.extend(changes_block(stream, &preview.changes));
    lines.extend(findings_block(ui, stream, &unshown(ui, preview)));
    lines
}

/// One plan for a set: targets with the same effect and changes stand together.
pub fn plan_summary(
    ui: &Ui,
    stream: Stream,
    title: &str,
    context: &str,
    previews: &[ResultItem],
) -> Vec<String> {
    let name = |item: &ResultItem| format!("{}/{}", item.target.namespace, item.target.name);
    let mut lines = field(
        stream,
        "Plan",
        &Ui::plain(&format!("{title} {} resources", previews.len())),
    );
    lines.extend(field(
        stream,
        "Where",
        &Ui::plain(&format!("context {context}")),
    ));
    let mut groups: Vec<(&ResultItem, Vec<String>)> = Vec::new();
    for item in previews {
        match groups
            .iter_mut()
            .find(|(first, _)| first.effect == item.effect && first.changes == item.changes)
        {
            Some((_, names)) => names.push(name(item)),
            None => groups.push((item, vec![name(item)])),
        }
    }
    for (first, names) in groups {
        lines.push(String::new());
        lines.extend(field(stream, "Targets", &Ui::plain(&names.join(", "))));
        lines.extend(field(
            stream,
            "Effect",
            &ui.prose(first.effect.as_deref().unwrap_or("no write")),
        ));
        lines.extend(changes_block(stream, &first.changes));
    }
    let findings = findings_by_target(ui, stream, previews);
    if !findings.is_empty() {
        lines.push(String::new());
        lines.extend(findings);
    }
    lines
}

/// The line of a plan that names the risks which the environment accepts. Nothing if there are none.
pub fn standing_acceptances(stream: Stream, codes: &[String]) -> Vec<String> {
    if codes.is_empty() {
        return Vec::new();
    }
    field(
        stream,
        "Accepts",
        &format!("{}, because of STREAMOPS_ACCEPT", codes.join(", ")),
    )
}

/// The item's findings that have not been shown yet. They count as shown from now on.
fn unshown(ui: &Ui, item: &ResultItem) -> Vec<Finding> {
    let mut shown = ui.shown.borrow_mut();
    item.findings
        .iter()
        .filter(|finding| shown.insert((item.target.clone(), finding.message.clone())))
        .cloned()
        .collect()
}

/// The findings that came up after the plan was shown.
pub fn news(ui: &Ui, items: &[ResultItem]) -> Vec<String> {
    match items {
        [only] => ui.finding_lines(Stream::Err, &unshown(ui, only)),
        _ => findings_by_target(ui, Stream::Err, items),
    }
}

/// The blockers and warnings of each target. Notes are left out: in a set they would bury these.
fn findings_by_target(ui: &Ui, stream: Stream, items: &[ResultItem]) -> Vec<String> {
    let block = |item: &ResultItem| {
        let serious: Vec<_> = unshown(ui, item)
            .into_iter()
            .filter(|finding| finding.severity != Severity::Info)
            .collect();
        let head = (!serious.is_empty())
            .then(|| Ui::plain(&format!("{} in {}:", item.target, item.target.namespace)));
        head.into_iter().chain(ui.finding_lines(stream, &serious))
    };
    items.iter().flat_map(block).collect()
}

/// As kubectl reports a write: `kind.group/name verb`. `done` is the verb for success, `suffix`
/// marks a dry run.
pub fn result_lines(item: &ResultItem, done: &str, suffix: &str) -> Vec<String> {
    let word = match item.outcome {
        Outcome::Succeeded => done.to_owned(),
        Outcome::Planned => "not changed".to_owned(),
        Outcome::RolledBack => "failed and was rolled back".to_owned(),
        other => other.to_string().replace('-', " "),
    };
    let word = Stream::Out.paint(&word, outcome_style(item));
    let revision = item
        .revision
        .map(|number| format!(" (revision {number})"))
        .unwrap_or_default();
    let (name, verdict) = (
        Ui::plain(&item.target.qualified()),
        format!("{word}{revision}{suffix}"),
    );
    let line = format!("{name} {verdict}");
    if Stream::Out.fits(console::measure_text_width(&line)) {
        vec![line]
    } else {
        vec![name, format!("  {verdict}")]
    }
}

fn outcome_style(item: &ResultItem) -> Style {
    traffic_light(
        item.went_well(),
        !matches!(item.outcome, Outcome::TimedOut | Outcome::NotAttempted),
    )
}

/// How each write of a set ended.
pub fn result_table(ui: &Ui, items: &[ResultItem], all_namespaces: bool) -> Vec<String> {
    // Without a write, as after `wait`, the column would say nothing.
    let shows_changed = ui.table_width().is_none() || items.iter().any(|item| item.changed);
    target_table(
        ui,
        items,
        all_namespaces,
        &["OUTCOME", "CHANGED", "REVISION", "DETAIL"],
        |item| {
            let path = match &item.restore_point {
                Some(point) if item.went_well() => point.path.clone(),
                _ => None,
            };
            let cells = vec![
                Some(item.outcome.to_string()),
                shows_changed.then(|| item.changed.to_string()),
                item.revision.map(|number| number.to_string()),
                path.or_else(|| codes_cell(ui, &item.findings)),
            ];
            Row {
                cells,
                tint: Some(("OUTCOME", outcome_style(item))),
                routine: false,
            }
        },
    )
}
