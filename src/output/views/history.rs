//! The answer of `history`.

use super::parts::{field, heading, target_table, traffic_light, version_cell};
use crate::model::{Health, Outcome, RevisionItem, StartingState, Verb, time};
use crate::output::table::{Row, Table};
use crate::output::{Stream, Ui};

/// The API server's name for a client that gives none.
const UNNAMED_CLIENT: &str = "unknown";

/// The revisions, with those of an earlier resource of the same name in a table of their own.
pub fn history_table(ui: &Ui, items: &[RevisionItem]) -> Vec<String> {
    let table = |earlier_life: bool| {
        let mut table = Table::new(ui, headers(ui));
        let of_life: Vec<_> = items
            .iter()
            .filter(|item| item.earlier_life == earlier_life)
            .collect();
        for revisions in of_life.chunk_by(|before, next| !ui.is_wide() && is_routine(before, next))
        {
            if let [release, routine @ ..] = revisions {
                table.row(revision_row(ui, release, routine));
            }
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

/// The revisions of several resources, in one table.
pub fn timeline_table(ui: &Ui, items: &[RevisionItem], all_namespaces: bool) -> Vec<String> {
    target_table(ui, items, all_namespaces, &headers(ui), |item| {
        revision_row(ui, item, &[])
    })
}

fn headers(ui: &Ui) -> Vec<&'static str> {
    let mut headers = vec!["REVISION", "AGE", "VERSION", "HEALTH", "STATE", "SOURCE"];
    if ui.is_wide() {
        headers.extend(["ID", "STORED", "USER", "RESTORE-POINT"]);
    }
    headers.push("CAUSE");
    headers
}

/// What the revision's run started from. A resource that has no job has no such thing.
fn state_cell(item: &RevisionItem) -> Option<String> {
    (item.state != StartingState::Unknown || item.job_id.is_some()).then(|| item.state.to_string())
}

/// Whether `next` is a savepoint or a restart that went well and changed nothing.
fn is_routine(before: &RevisionItem, next: &RevisionItem) -> bool {
    let has_its_state = next.verb == Some(Verb::Savepoint)
        || !matches!(next.state, StartingState::Empty | StartingState::Rewound);
    matches!(next.verb, Some(Verb::Savepoint | Verb::Restart))
        && next.outcome == Some(Outcome::Succeeded)
        && (next.health, &next.version) == (before.health, &before.version)
        && has_its_state
}

/// As in `then 2 savepoints and 1 restart (revisions 3 to 5)`.
fn routine_in_words(routine: &[&RevisionItem]) -> Option<String> {
    let (first, last) = (routine.first()?.revision, routine.last()?.revision);
    let counted = [Verb::Savepoint, Verb::Restart]
        .into_iter()
        .filter_map(
            |verb| match routine.iter().filter(|it| it.verb == Some(verb)).count() {
                0 => None,
                1 => Some(format!("1 {verb}")),
                count => Some(format!("{count} {verb}s")),
            },
        );
    let counted = counted.collect::<Vec<_>>().join(" and ");
    Some(if first == last {
        format!("then {counted} (revision {first})")
    } else {
        format!("then {counted} (revisions {first} to {last})")
    })
}

/// The cause, after the verb where it is the user's own message.
fn cause_with_verb(item: &RevisionItem) -> Option<String> {
    let (cause, Some(verb)) = (item.cause.clone()?, item.verb) else {
        return item.cause.clone();
    };
    let verb = verb.to_string();
    let word = verb.split('-').next().unwrap_or_default();
    let says_it = cause.trim_start_matches("automatic ").starts_with(word);
    Some(if says_it {
        cause
    } else {
        format!("{word}: {cause}")
    })
}

/// The row of `item`, with the `routine` revisions after it folded in.
fn revision_row(ui: &Ui, item: &RevisionItem, routine: &[&RevisionItem]) -> Row {
    let now = ui.now();
    let is_current = item.current || routine.iter().any(|it| it.current);
    let mark = if is_current { "*" } else { "" };
    let health = if item.applied {
        item.health.to_string()
    } else {
        "not-applied".to_owned()
    };
    let mut cells = vec![
        Some(format!("{}{mark}", item.revision)),
        item.time.map(|time| time::age(time, now)),
        version_cell(ui, item.version.as_deref()),
        Some(health),
        state_cell(item),
        Some(item.source.to_string()),
    ];
    let mut cause = Vec::from_iter(cause_with_verb(item));
    if ui.is_wide() {
        cells.extend([
            Some(item.id.clone()),
            Some(item.stored.to_string()),
            item.user.clone(),
            item.restore_points.first().map(|point| point.describe(now)),
        ]);
    } else if let Some(user) = &item.user
        && user != UNNAMED_CLIENT
    {
        cause.push(format!("by {user}"));
    }
    cause.extend(routine_in_words(routine));
    cells.push(Some(cause.join(", ")));
    let style = traffic_light(item.health == Health::Good, item.health == Health::Failed);
    Row {
        cells,
        tint: Some(("HEALTH", style)),
        routine: false,
    }
}

/// One revision in full, with its spec.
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
        ("Started", state_cell(item)),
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
    for (label, value) in fields {
        if let Some(value) = value {
            lines.extend(field(out, label, &Ui::plain(&value)));
        }
    }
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
