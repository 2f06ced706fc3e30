//! Saved objects that stand in for a cluster: dumps, which say what they hold, and plain output of
//! kubectl, which does not. What a file does not hold is unknown, never absent.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use serde_json::Value;

use super::ApiError;
use super::dump::{self, Answered, Dump, Question, Replied};
use crate::model::{Fact, Object, Resource, Selection, ViewOf, json, resources};

/// Every namespace has this ConfigMap, so a file that holds it was not narrowed by name or label.
const IN_EVERY_NAMESPACE: &str = "kube-root-ca.crt";

/// All that the `--from-dump` files hold.
pub struct Saved {
    view_of: ViewOf,
    plain: Objects,
    /// In the order given.
    dumps: Vec<Dumped>,
}

/// By `apiVersion` and `kind`, then by namespace.
#[derive(Default)]
struct Objects(HashMap<(String, String), HashMap<String, Vec<Value>>>);

struct Dumped {
    objects: Objects,
    answers: HashMap<Question, Answered>,
    replies: HashMap<String, Replied>,
    namespace: String,
    time: Timestamp,
}

impl Saved {
    pub fn new(view_of: ViewOf) -> Self {
        Self {
            view_of,
            plain: Objects::default(),
            dumps: Vec::new(),
        }
    }

    /// One object or one whole dump. A later copy of an object replaces an earlier one.
    pub fn add(&mut self, document: Value) -> Result<(), String> {
        if document["apiVersion"] != dump::API_VERSION {
            return self.plain.add(document);
        }
        if document["kind"] != dump::KIND {
            return Err(format!(
                "expected kind {}; other output of the plugin cannot be read back",
                dump::KIND
            ));
        }
        let dump = Dump::read(document)?;
        let mut objects = Objects::default();
        dump.objects
            .into_iter()
            .try_for_each(|object| objects.add(object))?;
        self.dumps.push(Dumped {
            objects,
            answers: dump
                .queries
                .into_iter()
                .map(|asked| (asked.question, asked.result))
                .collect(),
            replies: dump
                .replies
                .into_iter()
                .map(|replied| (replied.call.clone(), replied))
                .collect(),
            namespace: dump.namespace,
            time: dump.time,
        });
        Ok(())
    }

    pub fn time(&self) -> Option<Timestamp> {
        self.dumps.iter().map(|dump| dump.time).max()
    }

    /// The namespace meant when none is given: the only one that custom resources are in, or else a
    /// dump's own.
    pub fn home_namespace(&self) -> String {
        let types = self.layers().flat_map(|objects| &objects.0);
        let custom = types.filter(|((api_version, _), _)| api_version.contains('.'));
        let namespaces: BTreeSet<_> = custom
            .flat_map(|(_, by_namespace)| by_namespace.keys())
            .filter(|name| !name.is_empty())
            .collect();
        match (namespaces.first(), self.dumps.last()) {
            (Some(&only), _) if namespaces.len() == 1 => only.clone(),
            (_, Some(dump)) => dump.namespace.clone(),
            (_, None) => "default".to_owned(),
        }
    }

    pub fn objects(&self, selection: &Selection) -> Result<Vec<Object>, ApiError> {
        if let Some((dump, answered)) = self.answered(selection) {
            answered.to_result()?;
            return select([&dump.objects], selection);
        }
        if let Some(view) = (self.view_of)(selection.resource) {
            return Ok(view.of_each(&self.objects(&view.source_of(selection))?));
        }
        if is_custom(selection.resource) {
            let appears = self
                .layers()
                .any(|objects| objects.of_type(selection).next().is_some());
            return if appears {
                select(self.layers(), selection)
            } else {
                Err(ApiError::NotSaved)
            };
        }
        // One job's ConfigMaps or pods in a file say nothing about another's.
        let found = select([&self.plain], selection)?;
        let is_whole = selection.resource == resources::CONFIG_MAPS
            && self
                .plain
                .of_type(selection)
                .any(|map| map["metadata"]["name"] == IN_EVERY_NAMESPACE);
        if found.is_empty() && !is_whole {
            Err(ApiError::NotSaved)
        } else {
            Ok(found)
        }
    }

    /// Whether the files tell which objects match: a dump asked, or plain output has the kind.
    pub fn covers(&self, selection: &Selection) -> bool {
        self.answered(selection).is_some() || self.plain.of_type(selection).next().is_some()
    }

    pub fn reply(&self, call: &str) -> Option<Fact<&str>> {
        let replied = self
            .dumps
            .iter()
            .rev()
            .find_map(|dump| dump.replies.get(call))?;
        Some(match replied.result.to_result() {
            Ok(()) => Fact::Present(replied.body.as_str()),
            Err(error) => error.into_fact(),
        })
    }

    /// The last dump that asked this question, or that got a certain answer to a wider one.
    fn answered(&self, selection: &Selection) -> Option<(&Dumped, &Answered)> {
        let questions = Question::of(selection).widenings();
        self.dumps.iter().rev().find_map(|dump| {
            let mut answers = questions
                .iter()
                .filter_map(|question| dump.answers.get(question));
            let certain =
                answers.find(|answer| matches!(answer, Answered::Present | Answered::Absent));
            Some((
                dump,
                certain.or_else(|| dump.answers.get(questions.first()?))?,
            ))
        })
    }

    fn layers(&self) -> impl Iterator<Item = &Objects> {
        self.dumps
            .iter()
            .map(|dump| &dump.objects)
            .chain([&self.plain])
    }
}

impl Objects {
    fn add(&mut self, object: Value) -> Result<(), String> {
        let text = |path: &[&str]| {
            json::get(&object, path)
                .and_then(Value::as_str)
                .map(str::to_owned)
        };
        let (Some(api_version), Some(kind), Some(_)) = (
            text(&["apiVersion"]),
            text(&["kind"]),
            text(&["metadata", "name"]),
        ) else {
            return Err(
                "expected a dump, or objects with apiVersion, kind and metadata.name".to_owned(),
            );
        };
        let namespace = text(&["metadata", "namespace"]).unwrap_or_default();
        self.0
            .entry((api_version, kind))
            .or_default()
            .entry(namespace)
            .or_default()
            .push(object);
        Ok(())
    }

    /// Those of the selection's type and namespace.
    fn of_type<'o>(&'o self, selection: &'o Selection) -> impl Iterator<Item = &'o Value> {
        let by_namespace = self.0.get(&(
            selection.resource.api_version(),
            selection.resource.kind.to_owned(),
        ));
        let wanted = |namespace: &String| {
            selection
                .namespace
                .as_ref()
                .is_none_or(|wanted| wanted == namespace)
        };
        by_namespace
            .into_iter()
            .flatten()
            .filter(move |(namespace, _)| wanted(namespace))
            .flat_map(|(_, all)| all)
    }
}

fn is_custom(resource: Resource) -> bool {
    resource.group.contains('.') && resource != resources::CRDS
}

fn select<'o>(
    layers: impl IntoIterator<Item = &'o Objects>,
    selection: &'o Selection,
) -> Result<Vec<Object>, ApiError> {
    let candidates = layers
        .into_iter()
        .flat_map(|objects| objects.of_type(selection));
    let mut found = BTreeMap::new();
    for value in candidates.filter(|value| selection.key.as_ref().is_none_or(|key| key.fits(value)))
    {
        let object =
            Object::new(selection.resource, value.clone()).map_err(ApiError::Unavailable)?;
        found.insert(
            (object.namespace().to_owned(), object.name().to_owned()),
            object,
        );
    }
    Ok(found
        .into_values()
        .filter(|object| selection.matches(object))
        .collect())
}
