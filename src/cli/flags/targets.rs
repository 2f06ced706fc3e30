//! `TARGET` and `SET` on the command line.

use super::switch::Switch;
use crate::driver::Scope;
use crate::model::{Failure, Kind, Selector, nearest};
use crate::systems;

/// In the help, what is particular to a command comes first.
const AFTER_OWN_FLAGS: usize = 100;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// KIND/NAME, KIND NAME, or a NAME that only one supported resource has
    #[arg(value_name = "TARGET", num_args = 1..=2, required = true)]
    words: Vec<String>,

    /// Look for it in every namespace
    #[arg(short = 'A', long, switch = false, display_order = AFTER_OWN_FLAGS)]
    all_namespaces: bool,
}

#[derive(clap::Args)]
pub struct SetArgs {
    /// KIND/NAME, KIND NAME or NAME; several KIND/NAME; or a KIND for -l and --all to choose from
    #[arg(value_name = "TARGET", num_args = 0..)]
    words: Vec<String>,

    /// Choose by label, as in -l team=payments
    #[arg(short = 'l', long, value_name = "SELECTOR", display_order = AFTER_OWN_FLAGS)]
    selector: Option<Selector>,

    /// Choose every resource in the namespace
    #[arg(long, switch = false, display_order = AFTER_OWN_FLAGS)]
    all: bool,

    /// Leave this NAME or KIND/NAME out of the set (repeatable)
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        hide_short_help = true
    )]
    exclude: Vec<String>,
    /// Look in every namespace
    #[arg(short = 'A', long, switch = false, display_order = AFTER_OWN_FLAGS)]
    all_namespaces: bool,
}

impl TargetArgs {
    pub fn scope(&self) -> Result<Scope, Failure> {
        Ok(Scope {
            all_namespaces: self.all_namespaces,
            ..named(&self.words)?
        })
    }
}

impl SetArgs {
    pub fn is_empty(&self) -> bool {
        !self.is_given() && !self.all_namespaces && self.exclude.is_empty()
    }

    /// Whether -l or --all is given.
    pub fn selects(&self) -> bool {
        self.selector.is_some() || self.all
    }

    /// The one name that a lone word could be, though it is a kind too.
    pub fn as_lone_name(&self) -> Option<Scope> {
        let is_lone = self.words.len() == 1 && !self.selects() && self.exclude.is_empty();
        if is_lone {
            self.scope(false).ok()
        } else {
            None
        }
    }

    fn is_given(&self) -> bool {
        !self.words.is_empty() || self.selects()
    }

    /// For a read: a lone word is a kind if it can be, and nothing at all means everything.
    pub fn scope_to_read(&self) -> Result<Scope, Failure> {
        let is_kind = |word: &String| {
            word.split(',')
                .all(|word| systems::kinds().any(|kind| kind.answers_to(word)))
        };
        self.scope(match self.words.as_slice() {
            [] => true,
            [word] => is_kind(word),
            _ => false,
        })
    }

    /// For a write: a lone word is always a name, since clusters are often called `pravega` or
    /// `risingwave`.
    pub fn scope_to_write(&self) -> Result<Scope, Failure> {
        let mut scope = self.scope_to_record()?;
        // A derived kind cannot be written, and must not hold up the rest of a set.
        if scope.is_selection() {
            scope.kinds = scope.custom_kinds().collect();
        }
        Ok(scope)
    }

    /// The same, with the kinds that can only be read.
    pub fn scope_to_record(&self) -> Result<Scope, Failure> {
        if !self.is_given() {
            return Err(Failure::usage(
                "name a resource, or choose a set with -l SELECTOR or --all",
            ));
        }
        self.scope(false)
    }

    fn scope(&self, whole_kind: bool) -> Result<Scope, Failure> {
        let scope = match self.words.as_slice() {
            words if !whole_kind && !self.selects() => all_named(words)?,
            [] => Scope {
                kinds: systems::kinds().collect(),
                ..Scope::default()
            },
            [kind] if !kind.contains('/') => Scope {
                kinds: kinds(kind)?,
                kinds_named: true,
                ..Scope::default()
            },
            _ => return Err(Failure::usage("a name does not go with -l or --all")),
        };
        if scope.name.is_some() && !self.exclude.is_empty() {
            return Err(Failure::usage(
                "--exclude goes with a set, and not with one name",
            ));
        }
        let excluded = self.exclude.iter().map(std::slice::from_ref).map(named);
        Ok(Scope {
            excluded: excluded.collect::<Result<_, _>>()?,
            labels: self.selector.clone().unwrap_or_default(),
            all_namespaces: self.all_namespaces,
            ..scope
        })
    }
}

/// One resource, or several: `KIND/NAME KIND/NAME…` or `KIND NAME NAME…`.
fn all_named(words: &[String]) -> Result<Scope, Failure> {
    let members: Result<Vec<_>, _> = match words {
        [_, _, ..] if words.iter().all(|word| word.contains('/')) => {
            words.iter().map(std::slice::from_ref).map(named).collect()
        }
        [kind, names @ ..] if names.len() > 1 && !kind.contains('/') => names
            .iter()
            .map(|name| named(&[kind.clone(), name.clone()]))
            .collect(),
        _ => return named(words),
    };
    let members = members?;
    let is_named = |kind: &&Kind| members.iter().any(|member| member.kinds.contains(kind));
    Ok(Scope {
        kinds: systems::kinds().filter(is_named).collect(),
        kinds_named: true,
        members,
        ..Scope::default()
    })
}

/// The one resource that `KIND/NAME`, `KIND NAME` or `NAME` stands for.
pub fn named(words: &[String]) -> Result<Scope, Failure> {
    let (kind, name) = match words {
        [word] => word
            .split_once('/')
            .map_or((None, word.as_str()), |(kind, name)| (Some(kind), name)),
        [kind, name] if !kind.contains('/') => (Some(kind.as_str()), name.as_str()),
        _ => {
            return Err(Failure::usage(
                "expected one resource: KIND/NAME, KIND NAME or NAME",
            ));
        }
    };
    if name.is_empty() || name.contains('/') {
        return Err(Failure::usage(format!(
            "{name:?} is not the name of a resource"
        )));
    }
    let kinds = match kind {
        Some(typed) => kinds(typed)?,
        None => systems::kinds().collect(),
    };
    Ok(Scope {
        kinds,
        kinds_named: kind.is_some(),
        name: Some(name.to_owned()),
        ..Scope::default()
    })
}

/// One spelling of a kind, or several with commas between.
fn kinds(typed: &str) -> Result<Vec<&'static Kind>, Failure> {
    if let Some(word) = typed
        .split(',')
        .find(|word| !systems::kinds().any(|kind| kind.answers_to(word)))
    {
        let mut names: Vec<_> = systems::kinds()
            .map(|kind| kind.resource.kind.to_ascii_lowercase())
            .collect();
        names.dedup();
        let aliases = systems::kinds()
            .flat_map(|kind| kind.aliases)
            .map(|alias| (*alias).to_owned());
        let hint = match nearest(
            &word.to_ascii_lowercase(),
            names.iter().cloned().chain(aliases),
        ) {
            Some(near) => format!("did you mean {near}?"),
            None => format!("the kinds are {}", names.join(", ")),
        };
        return Err(Failure::usage(format!(
            "{word:?} is not a supported kind; {hint}"
        )));
    }
    Ok(systems::kinds()
        .filter(|kind| typed.split(',').any(|word| kind.answers_to(word)))
        .collect())
}
