//! What could come next on a command line: from the flags' definitions, the kubeconfig, or the
//! cluster.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ValueHint};

use super::line::{Line, Wanted};
use crate::cli::context::{Context, SourceFlags};
use crate::cli::flags::codes::finding_codes;
use crate::cli::flags::storage::StorageFlags;
use crate::cli::flags::targets;
use crate::cluster::connect::{cluster_names, context_names, user_names};
use crate::driver::{Driver, Scope};
use crate::model::resources::NAMESPACES;
use crate::model::{Kind, Selection};
use crate::output::{Ui, text};
use crate::systems;

/// The shell is frozen meanwhile, so whatever has arrived by then is the answer.
const TIME_LIMIT: Duration = Duration::from_millis(1500);

/// What the shell should do besides showing the candidates. The numbers are cobra's; kubectl and
/// the scripts in `completions/` read them.
#[derive(Clone, Copy, Default)]
enum Directive {
    Files = 0,
    #[default]
    NoFiles = 4,
    NoSpace = 4 + 2,
    Folders = 16,
    KeepOrder = 4 + 32,
}

/// The answer to a shell. It prints as one line for each word, and then `:DIRECTIVE`.
#[derive(Default)]
pub struct Candidates {
    /// Each word with its description.
    words: Vec<(String, String)>,
    directive: Directive,
}

impl<W: Display, D: Display> FromIterator<(W, D)> for Candidates {
    fn from_iter<I: IntoIterator<Item = (W, D)>>(words: I) -> Self {
        let words = words
            .into_iter()
            .map(|(word, description)| (word.to_string(), description.to_string()))
            .collect();
        Self {
            words,
            directive: Directive::default(),
        }
    }
}

impl Display for Candidates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (word, description) in &self.words {
            match description.lines().next() {
                Some(description) => writeln!(
                    f,
                    "{word}\t{}",
                    text::printable(&description.replace('\t', " "))
                )?,
                None => writeln!(f, "{word}")?,
            }
        }
        writeln!(f, ":{}", self.directive as u8)
    }
}

pub fn find(line: &Line, context: &Context) -> Candidates {
    let mut found = match line.wanted {
        Wanted::Flag => flags(line),
        Wanted::ValueOf(flag) => values(flag, line, context),
        Wanted::Word if line.command.has_subcommands() => {
            let commands = line
                .command
                .get_subcommands()
                .filter(|command| !command.is_hide_set());
            commands
                .map(|command| {
                    (
                        command.get_name(),
                        command.get_about().cloned().unwrap_or_default(),
                    )
                })
                .collect()
        }
        Wanted::Word => match line.command.get_positionals().next() {
            Some(word) if value_name(word) == "TARGET" => target_words(line, context),
            Some(word) if line.positionals.is_empty() => values(word, line, context),
            _ => Candidates::default(),
        },
    };
    // Some shells expand a candidate before they show it, and a dump or a kubeconfig can hold any
    // name.
    let is_inert = |word: &str| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "-_.,:/@=+ ".contains(c))
    };
    found
        .words
        .retain(|(word, _)| word.starts_with(line.partial) && is_inert(word));
    if matches!(found.words.as_slice(), [(only, _)] if only.ends_with('=')) {
        found.directive = Directive::NoSpace;
    }
    found
}

fn flags(line: &Line) -> Candidates {
    let spellings = |flag: &Arg| {
        let help = flag.get_help().cloned().unwrap_or_default();
        let (long, short) = (
            flag.get_long().map(|long| format!("--{long}")),
            flag.get_short().map(|c| format!("-{c}")),
        );
        long.into_iter()
            .chain(short)
            .map(move |spelling| (spelling, help.clone()))
    };
    line.command
        .get_arguments()
        .filter(|flag| !flag.is_hide_set())
        .flat_map(spellings)
        .collect()
}

fn value_name(argument: &Arg) -> &str {
    argument
        .get_value_names()
        .and_then(<[_]>::first)
        .map_or("", |name| name.as_str())
}

fn values(flag: &Arg, line: &Line, context: &Context) -> Candidates {
    let plain = |names: Vec<String>| names.into_iter().map(|name| (name, "")).collect();
    let only = |directive| Candidates {
        words: Vec::new(),
        directive,
    };
    match (
        flag.get_long().unwrap_or_default(),
        value_name(flag),
        flag.get_value_hint(),
    ) {
        ("context", ..) => plain(context_names(&context.connection.overrides())),
        ("cluster", ..) => plain(cluster_names(&context.connection.overrides())),
        ("user", ..) => plain(user_names(&context.connection.overrides())),
        ("namespace", ..) => namespaces(line, context),
        ("output", ..) => {
            let mut formats = vec!["wide", "json", "yaml", "name", "jsonpath="];
            if line.values_of("dry-run").next().is_some() {
                formats.extend(["patch", "manifest"]);
            }
            formats.into_iter().map(|name| (name, "")).collect()
        }
        (_, "BOOL", _) => [("true", ""), ("false", "")].into_iter().collect(),
        (_, "REVISION", _) => revisions(line, context),
        (_, "CODE", _) => {
            let earlier = line.partial.trim_end_matches(|c| c != ',');
            finding_codes()
                .iter()
                .map(|code| (format!("{earlier}{}", code.name), code.meaning))
                .collect()
        }
        (.., ValueHint::DirPath) => only(Directive::Folders),
        (.., ValueHint::FilePath | ValueHint::AnyPath) => only(Directive::Files),
        _ => flag
            .get_possible_values()
            .iter()
            .filter(|value| !value.is_hide_set())
            .map(|value| {
                (
                    value.get_name(),
                    value.get_help().cloned().unwrap_or_default(),
                )
            })
            .collect(),
    }
}

/// `NAME`, `KIND/NAME` or `KIND NAME`.
fn target_words(line: &Line, context: &Context) -> Candidates {
    let answering_to = |word| {
        systems::kinds()
            .filter(|kind| kind.answers_to(word))
            .collect()
    };
    let word_for = |kind: &Kind| kind.resource.kind.to_ascii_lowercase();
    match (line.positionals.as_slice(), line.partial.split_once('/')) {
        ([], Some((typed, _))) => names(answering_to(typed), line, context)
            .into_iter()
            .map(|(name, kind)| (format!("{typed}/{name}"), kind.resource.kind))
            .collect(),
        ([typed], None) => names(answering_to(typed), line, context)
            .into_iter()
            .map(|(name, kind)| (name, kind.resource.kind))
            .collect(),
        ([], None) => {
            let names = names(systems::kinds().collect(), line, context);
            let mut words = Vec::new();
            for same_name in names.chunk_by(|one, other| one.0 == other.0) {
                // A bare name that two kinds have would be refused, so it is completed to
                // KIND/NAME.
                words.extend(same_name.iter().map(|(name, kind)| match same_name {
                    [_] => (name.clone(), kind.resource.kind),
                    _ => (format!("{}/{name}", word_for(kind)), kind.resource.kind),
                }));
            }
            if !words.iter().any(|(word, _)| word.starts_with(line.partial)) {
                let kinds = systems::kinds().filter(|it| systems::view_of(it.resource).is_none());
                words.extend(kinds.map(|kind| (word_for(kind), "")));
            }
            words.into_iter().collect()
        }
        _ => Candidates::default(),
    }
}

/// Sorted by name.
fn names(
    kinds: Vec<&'static Kind>,
    line: &Line,
    context: &Context,
) -> Vec<(String, &'static Kind)> {
    let names = RefCell::new(Vec::new());
    ask_cluster(line, context, async |driver| {
        let list = async |kind: &'static Kind| {
            for resource in kind.versions() {
                let selection = if all_namespaces(line) {
                    Selection::everywhere(resource)
                } else {
                    Selection::within(resource, &driver.namespace)
                };
                let note = async |object: crate::model::Object| {
                    names.borrow_mut().push((object.name().to_owned(), kind))
                };
                if driver.cluster.each(&selection, note).await.is_ok() {
                    break;
                }
            }
        };
        futures::future::join_all(kinds.into_iter().map(list)).await
    });
    let mut names = names.into_inner();
    names.sort_by(|one, other| {
        (&one.0, one.1.resource.kind).cmp(&(&other.0, other.1.resource.kind))
    });
    names.dedup();
    names
}

fn namespaces(line: &Line, context: &Context) -> Candidates {
    let found = ask_cluster(line, context, async |driver| {
        driver
            .cluster
            .objects(&Selection::everywhere(NAMESPACES))
            .await
    });
    found
        .and_then(Result::ok)
        .iter()
        .flatten()
        .map(|namespace| (namespace.name(), ""))
        .collect()
}

/// Newest first.
fn revisions(line: &Line, context: &Context) -> Candidates {
    let words: Vec<_> = line
        .positionals
        .iter()
        .map(|&word| word.to_owned())
        .collect();
    let Ok(scope) = targets::named(&words) else {
        return Candidates::default();
    };
    let scope = Scope {
        all_namespaces: all_namespaces(line),
        ..scope
    };
    let history = ask_cluster(line, context, async |driver| {
        driver.history(&scope, None).await
    })
    .and_then(Result::ok);
    let revisions = history
        .iter()
        .flat_map(|history| history.items.iter().rev())
        .map(|item| {
            let version = Ui::plain(item.version.as_deref().unwrap_or("unknown version"));
            (
                item.revision,
                format!(
                    "{version} ({}{})",
                    item.health,
                    if item.current { ", current" } else { "" }
                ),
            )
        });
    Candidates {
        directive: Directive::KeepOrder,
        ..revisions.collect()
    }
}

fn all_namespaces(line: &Line) -> bool {
    line.values_of("all-namespaces").last() == Some("true")
}

/// `None` if the cluster cannot be reached, or is too slow.
fn ask_cluster<T>(
    line: &Line,
    context: &Context,
    ask: impl AsyncFnOnce(&Driver) -> T,
) -> Option<T> {
    let source = SourceFlags {
        from_dump: line.values_of("from-dump").map(PathBuf::from).collect(),
    };
    // Standard input, or a pipe, would be waited on with no limit.
    if !source.from_dump.iter().all(|path| path.is_file()) {
        return None;
    }
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .ok()?;
    let work = async {
        let driver = context
            .reader(&source, &StorageFlags::default())
            .await
            .ok()?;
        Some(ask(&driver).await)
    };
    let answer = runtime.block_on(async { tokio::time::timeout(TIME_LIMIT, Box::pin(work)).await });
    runtime.shutdown_background();
    answer.ok().flatten()
}
