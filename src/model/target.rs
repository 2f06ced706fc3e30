//! The kinds that we support, and one resource of such a kind.

use std::fmt;

use serde::ser::SerializeMap;

use super::{Object, Resource, Selection};

/// A custom resource type that commands take as a target.
#[derive(Debug, PartialEq, Eq)]
pub struct Kind {
    pub resource: Resource,
    /// An older API version, used only where `resource` is not served.
    pub fallback: Option<Resource>,
    /// Short names, and the word for the whole system. Several kinds may share a word.
    pub aliases: &'static [&'static str],
}

impl Kind {
    /// Whether `word` is one of kubectl's spellings of this kind, or an alias.
    pub fn answers_to(&self, word: &str) -> bool {
        let word = word.to_ascii_lowercase();
        let (name, qualifier) = word
            .split_once('.')
            .map_or((word.as_str(), None), |(name, rest)| (name, Some(rest)));
        let named = name.eq_ignore_ascii_case(self.resource.kind)
            || name == self.resource.plural
            || self.aliases.contains(&name);
        named
            && qualifier.is_none_or(|qualifier| {
                self.versions().any(|resource| {
                    let group = qualifier
                        .strip_prefix(resource.version)
                        .and_then(|rest| rest.strip_prefix('.'));
                    // kubectl also takes the leading labels of a group.
                    format!("{}.", resource.group)
                        .starts_with(&format!("{}.", group.unwrap_or(qualifier)))
                })
            })
    }

    /// The API versions to try, best first.
    pub fn versions(&self) -> impl Iterator<Item = Resource> {
        std::iter::once(self.resource).chain(self.fallback)
    }
}

/// One resource by name, whether or not it exists.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub resource: Resource,
    pub namespace: String,
    pub name: String,
}

impl Target {
    pub fn of(object: &Object) -> Self {
        Self {
            resource: object.resource,
            namespace: object.namespace().to_owned(),
            name: object.name().to_owned(),
        }
    }

    /// The read that gets this resource.
    pub fn selection(&self) -> Selection {
        Selection::named(self.resource, &self.namespace, &self.name)
    }

    /// As kubectl's `-o name` prints it: `kind.group/name`.
    pub fn qualified(&self) -> String {
        format!(
            "{}.{}/{}",
            self.resource.kind.to_ascii_lowercase(),
            self.resource.group,
            self.name
        )
    }
}

/// `kind/name`, which every command takes back.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}/{}",
            self.resource.kind.to_ascii_lowercase(),
            self.name
        )
    }
}

impl serde::Serialize for Target {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("kind", self.resource.kind)?;
        map.serialize_entry("namespace", &self.namespace)?;
        map.serialize_entry("name", &self.name)?;
        map.end()
    }
}
