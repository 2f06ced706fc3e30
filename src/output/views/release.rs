//! The answer of `check -f`, for a terminal and as a comment for a pull request.

use super::check::verdict_style;
use super::parts::{changes_block, field, point_field, target_table};
use crate::model::{CheckItem, DeployAction, Severity, Skipped, Verdict};
use crate::output::table::Row;
use crate::output::{Stream, Ui};

/// GitHub takes 65,536 characters in a comment.
const LONGEST_COMMENT: usize = 60_000;

/// A table of the release, and then each resource that it touches.
pub fn release_report(ui: &Ui, items: &[CheckItem]) -> Vec<String> {
    let spans_namespaces = items
        .windows(2)
        .any(|it| it[0].target.namespace != it[1].target.namespace);
    let headers = ["ACTION", "RESTARTS", "VERDICT"];
    let mut lines = target_table(ui, items, spans_namespaces, &headers, |item| Row {
        cells: cells(item).map(Some).into(),
        tint: Some(("VERDICT", verdict_style(item.check.verdict))),
        routine: false,
    });
    for item in items.iter().filter(|item| is_touched(item)) {
        lines.push(String::new());
        lines.push(format!("{}:", name(item)));
        lines.extend(detail(ui, item));
    }
    lines
}

/// Whatever comes from the cluster or the manifests stands in code, where it can be no link, no
/// mention and no markup.
pub fn release_comment(ui: &Ui, items: &[CheckItem], unchecked: &[Skipped]) -> Vec<String> {
    let title = match items.iter().map(|item| item.check.verdict).min() {
        Some(Verdict::Unsafe) => "this release is not safe to deploy",
        Some(Verdict::Safe | Verdict::Stateless) if unchecked.is_empty() => {
            "nothing speaks against this release"
        }
        _ => "not all of this release could be checked",
    };
    let mut blocks = vec![format!("### streamops: {title}\n")];
    let touched: Vec<_> = items.iter().filter(|item| is_touched(item)).collect();
    blocks.push(format!(
        "It touches {} of {} resources.\n",
        touched.len(),
        items.len()
    ));
    if !touched.is_empty() {
        blocks.push("| Resource | Action | Restarts | Verdict |\n|---|---|---|---|".to_owned());
    }
    for item in &touched {
        // No name has these, and they would end the code or the cell.
        let name = name(item).replace(['`', '|'], "?");
        blocks.push(format!("| `{name}` | {} |", cells(item).join(" | ")));
    }
    for item in &touched {
        blocks.push(fenced(
            [vec![format!("{}:", name(item))], detail(ui, item)].concat(),
        ));
    }
    if !unchecked.is_empty() {
        let line = |it: &Skipped| ui.prose(&format!("not checked: {}: {}", it.kind, it.reason));
        blocks.push(fenced(unchecked.iter().map(line).collect()));
    }

    let (mut length, whole) = (0, blocks.len());
    blocks.retain(|block| {
        length += block.len() + 1;
        length <= LONGEST_COMMENT
    });
    if blocks.len() < whole {
        blocks.push("\nThe rest does not fit in a comment; `-o json` has it all.".to_owned());
    }
    blocks
}

/// A code block whose fence nothing in it can close.
fn fenced(lines: Vec<String>) -> String {
    let text = console::strip_ansi_codes(&lines.join("\n")).into_owned();
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    format!("\n{fence}text\n{text}\n{fence}")
}

fn name(item: &CheckItem) -> String {
    Ui::plain(&format!("{} in {}", item.target, item.target.namespace))
}

fn is_touched(item: &CheckItem) -> bool {
    item.deploy
        .as_ref()
        .is_some_and(|deploy| deploy.action != DeployAction::None)
}

fn cells(item: &CheckItem) -> [String; 3] {
    let deploy = item.deploy.as_ref();
    let restarts = match deploy.and_then(|deploy| deploy.restarts) {
        Some(true) => "yes",
        Some(false) => "no",
        None => "maybe",
    };
    let action = deploy
        .map(|deploy| deploy.action.to_string())
        .unwrap_or_default();
    [action, restarts.to_owned(), item.check.verdict.to_string()]
}

fn detail(ui: &Ui, item: &CheckItem) -> Vec<String> {
    let (out, Some(deploy)) = (Stream::Out, &item.deploy) else {
        return Vec::new();
    };
    let mut lines = field(out, "Effect", &ui.prose(&deploy.effect));
    if let Some(point) = &item.check.restore_point {
        lines.extend(point_field(ui, out, "State", "", point));
    }
    lines.extend(changes_block(out, &deploy.changes));
    let mut findings = item.check.findings.clone();
    // What a deletion does is said in a finding, even where that is harmless.
    if deploy.action == DeployAction::Update && !ui.is_wide() {
        findings.retain(|finding| finding.severity != Severity::Info);
    }
    lines.extend(ui.finding_lines(out, &findings));
    lines
}
