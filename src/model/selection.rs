//! Which objects a read asks for.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use super::{Object, Resource, json, resources};

/// Objects of one type: those that all of `labels` match, narrowed by a `key`.
///
/// The key is what differs from one target to the next. Over a fleet the driver drops it, lists
/// once, and looks each target up in that list; so give a named selection the labels that such a
/// list should have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    pub resource: Resource,
    /// `None` for every namespace, and for types that have none.
    pub namespace: Option<String>,
    pub labels: Selector,
    pub key: Option<Key>,
}

/// What ties objects to one target.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Name(String),
    Label(&'static str, String),
    /// Events whose `involvedObject` has this kind and name.
    About(&'static str, String),
}

impl Key {
    pub fn value(&self) -> &str {
        match self {
            Key::Name(value) | Key::Label(_, value) | Key::About(_, value) => value,
        }
    }

    /// What an object has in the place that this key looks at.
    pub fn value_in<'o>(&self, object: &'o Value) -> Option<&'o str> {
        let text = |path: &[&str]| json::get(object, path)?.as_str();
        match self {
            Key::Name(_) => text(&["metadata", "name"]),
            Key::Label(label, _) => text(&["metadata", "labels", label]),
            Key::About(kind, _) if text(&["involvedObject", "kind"]) == Some(kind) => {
                text(&["involvedObject", "name"])
            }
            Key::About(..) => None,
        }
    }

    /// Whether the object has this key.
    pub fn fits(&self, object: &Value) -> bool {
        self.value_in(object) == Some(self.value())
    }
}

impl Selection {
    /// All objects of a type, in every namespace.
    pub fn everywhere(resource: Resource) -> Self {
        Self {
            resource,
            namespace: None,
            labels: Selector::default(),
            key: None,
        }
    }

    /// All objects of a type in one namespace.
    pub fn within(resource: Resource, namespace: &str) -> Self {
        Self {
            namespace: Some(namespace.to_owned()),
            ..Self::everywhere(resource)
        }
    }

    pub fn named(resource: Resource, namespace: &str, name: &str) -> Self {
        Self {
            key: Some(Key::Name(name.to_owned())),
            ..Self::within(resource, namespace)
        }
    }

    /// The definition of a custom resource type.
    pub fn crd_of(resource: Resource) -> Self {
        Self {
            key: Some(Key::Name(resource.qualified_plural())),
            ..Self::everywhere(resources::CRDS)
        }
    }

    /// The Secrets in which Helm keeps a release's revisions.
    pub fn helm_release(namespace: &str, name: &str) -> Self {
        Self::within(resources::SECRETS, namespace)
            .label("owner", "helm")
            .keyed("name", name)
    }

    pub fn events_about(object: &Object) -> Self {
        let key = Some(Key::About(object.resource.kind, object.name().to_owned()));
        Self {
            key,
            ..Self::within(resources::EVENTS, object.namespace())
        }
    }

    /// Requires a label that is the same for every target.
    pub fn label(self, key: &str, value: &str) -> Self {
        self.label_in(key, &[value])
    }

    /// Requires a label to have one of `values`.
    pub fn label_in(mut self, key: &str, values: &[&str]) -> Self {
        let values = values.iter().map(|value| (*value).to_owned()).collect();
        self.labels.0.push(Requirement {
            key: key.to_owned(),
            test: Test::In(values),
        });
        self
    }

    /// Requires a label, with any value.
    pub fn having_label(mut self, key: &str) -> Self {
        self.labels.0.push(Requirement {
            key: key.to_owned(),
            test: Test::Exists,
        });
        self
    }

    /// Requires the label that ties objects to one target.
    pub fn keyed(self, label: &'static str, value: &str) -> Self {
        Self {
            key: Some(Key::Label(label, value.to_owned())),
            ..self
        }
    }

    /// False when the key is text that no object can carry, and that must not reach a URL or a
    /// selector.
    pub fn can_match(&self) -> bool {
        match &self.key {
            Some(Key::Label(_, value)) => is_label_value(value),
            Some(Key::Name(name) | Key::About(_, name)) => is_object_name(name),
            None => true,
        }
    }

    /// Whether a read of this selection would return `object`. A read by name ignores the labels.
    pub fn matches(&self, object: &Object) -> bool {
        object.resource == self.resource
            && self
                .namespace
                .as_ref()
                .is_none_or(|namespace| namespace == object.namespace())
            && self.key.as_ref().is_none_or(|key| key.fits(object.value()))
            && (matches!(self.key, Some(Key::Name(_))) || self.labels.matches(&object.meta.labels))
    }
}

/// In words, for a message about a read that failed.
impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.resource.qualified_plural())?;
        if let Some(Key::Name(name)) = &self.key {
            write!(f, " {name:?}")?;
        }
        if let Some(namespace) = &self.namespace {
            write!(f, " in namespace {namespace:?}")?;
        }
        Ok(())
    }
}

fn is_label_value(text: &str) -> bool {
    let ends_well = |end: Option<char>| end.is_none_or(|c| c.is_ascii_alphanumeric());
    text.len() <= 63
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && ends_well(text.chars().next())
        && ends_well(text.chars().next_back())
}

fn is_object_name(text: &str) -> bool {
    text.len() <= 253
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// A label selector, in kubectl's syntax.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Requirement {
    key: String,
    test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    Missing,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.0
            .iter()
            .all(|Requirement { key, test }| match (test, labels.get(key)) {
                (Test::In(values), value) => value.is_some_and(|value| values.contains(value)),
                (Test::NotIn(values), value) => !value.is_some_and(|value| values.contains(value)),
                (Test::Exists, value) => value.is_some(),
                (Test::Missing, value) => value.is_none(),
            })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.0.iter().map(|Requirement { key, test }| match test {
            Test::In(values) if values.len() == 1 => format!("{key}={}", values.concat()),
            Test::NotIn(values) if values.len() == 1 => format!("{key}!={}", values.concat()),
            Test::In(values) => format!("{key} in ({})", values.join(",")),
            Test::NotIn(values) => format!("{key} notin ({})", values.join(",")),
            Test::Exists => key.clone(),
            Test::Missing => format!("!{key}"),
        });
        f.write_str(&terms.collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Selector {
    type Err = String;

    /// An empty selector is an error: `-l "$UNSET"` must not come to mean every resource.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut in_set = false;
        let terms = text.split(|c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        let parse = |term: &str| {
            Requirement::parse(term.trim()).ok_or_else(|| {
                format!(
                    "{term:?} is not a label requirement such as key=value, key!=value, key in \
                     (a,b) or !key"
                )
            })
        };
        terms.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Requirement {
    fn parse(term: &str) -> Option<Self> {
        let value = |text: &str| is_label_value(text.trim()).then(|| text.trim().to_owned());
        let (key, test) = if let Some((head, set)) =
            term.strip_suffix(')').and_then(|term| term.split_once('('))
        {
            let values = set.split(',').map(value).collect::<Option<_>>()?;
            match head.trim_end().rsplit_once(char::is_whitespace)? {
                (key, "in") => (key, Test::In(values)),
                (key, "notin") => (key, Test::NotIn(values)),
                _ => return None,
            }
        } else if let Some((key, text)) = term.split_once("!=") {
            (key, Test::NotIn(vec![value(text)?]))
        } else if let Some((key, text)) = term.split_once("==").or_else(|| term.split_once('=')) {
            (key, Test::In(vec![value(text)?]))
        } else {
            term.strip_prefix('!')
                .map_or((term, Test::Exists), |key| (key, Test::Missing))
        };
        let key = key.trim();
        let name = key.split_once('/').map_or(Some(key), |(prefix, name)| {
            is_object_name(prefix).then_some(name)
        })?;
        (!name.is_empty() && is_label_value(name)).then(|| Self {
            key: key.to_owned(),
            test,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_read_as_kubectl_reads_them() {
        let labels = BTreeMap::from([
            ("team".to_owned(), "pay".to_owned()),
            ("a.io/tier".to_owned(), "1".to_owned()),
        ]);
        for (text, matches) in [
            ("team=pay", true),
            ("team == pay, a.io/tier", true),
            ("team in (ads, pay),!old", true),
            ("team notin (ads,pay)", false),
            ("zone!=x", true),
            ("team=", false),
        ] {
            let selector: Selector = text.parse().unwrap();
            assert_eq!(selector.matches(&labels), matches, "{text}");
            assert_eq!(selector.to_string().parse(), Ok(selector));
        }
    }

    #[test]
    fn an_empty_or_broken_selector_is_an_error() {
        for text in [
            "",
            " ",
            "a=b,",
            "a=b&watch=1",
            "a in (b",
            "=b",
            "a within (b)",
        ] {
            assert!(text.parse::<Selector>().is_err(), "{text:?}");
        }
    }
}
