//! Saved objects that stand in for a cluster: dumps, which say what they hold, and plain output of
//! kubectl, which does not. What a file does not hold is unknown, never absent.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use serde_json::Value;

use super::ApiError;
use super::dump::{self, Answered, Dump, Question, Replied};
use crate::manifest::{self, Compressed, Document, MAX_HELD_WEIGHT};
use crate::model::{Fact, Key, Object, Resource, Selection, ViewOf, json, resources};

/// Every namespace has this ConfigMap, so a file that holds it was not narrowed by name or label.
const IN_EVERY_NAMESPACE: &str = "kube-root-ca.crt";

/// All that the `--from-dump` files hold.
pub struct Saved {
    view_of: ViewOf,
    plain: Objects,
    /// In the order given.
    dumps: Vec<Dumped>,
}

type Each<'s> = Box<dyn Iterator<Item = Result<Object, ApiError>> + 's>;

/// By `apiVersion` and `kind`, then by namespace.
#[derive(Default)]
struct Objects(HashMap<(String, String), HashMap<String, Shelf>>);

/// The objects of one type in one namespace.
#[derive(Default)]
struct Shelf {
    /// With their names, in the order of the files.
    objects: Vec<(String, Compressed)>,
    /// The hash of each value that a selection's key might have, with an object that has it.
    by_key: BTreeSet<(u64, usize)>,
}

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
    pub fn add(&mut self, document: Document) -> Result<(), String> {
        if document.value["apiVersion"] != dump::API_VERSION {
            return self
                .plain
                .add(&document.value, Compressed::of(&document.value));
        }
        if document.value["kind"] != dump::KIND {
            return Err(format!(
                "expected kind {}; other output of the plugin cannot be read back",
                dump::KIND
            ));
        }
        let dump = Dump::read(document)?;
        let mut objects = Objects::default();
        dump.objects
            .into_iter()
            .try_for_each(|object| objects.add(&object.value(), object))?;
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
        let (mut objects, mut weight) = (Vec::new(), 0);
        for object in self.each(selection)? {
            let object = object?;
            weight += manifest::weight(object.value());
            if weight > MAX_HELD_WEIGHT {
                return Err(ApiError::Unavailable(format!(
                    "they would take more memory together than the limit of {} MiB",
                    MAX_HELD_WEIGHT >> 20
                )));
            }
            objects.push(object);
        }
        Ok(objects)
    }

    /// The same, each parsed at its turn.
    pub fn each<'s>(&'s self, selection: &'s Selection) -> Result<Each<'s>, ApiError> {
        if let Some((dump, answered)) = self.answered(selection) {
            answered.to_result()?;
            return Ok(select([&dump.objects], selection));
        }
        if let Some(view) = (self.view_of)(selection.resource) {
            let derived = view.of_each(&self.objects(&view.source_of(selection))?);
            return Ok(Box::new(derived.into_iter().map(Ok)));
        }
        let is_known = if is_custom(selection.resource) {
            self.layers().any(|objects| objects.has_type(selection))
        } else {
            // One job's ConfigMaps or pods in a file say nothing about another's.
            let marker = Selection {
                key: Some(Key::Name(IN_EVERY_NAMESPACE.to_owned())),
                ..selection.clone()
            };
            let has = |selection| select([&self.plain], selection).next().is_some();
            has(selection) || (selection.resource == resources::CONFIG_MAPS && has(&marker))
        };
        if !is_known {
            Err(ApiError::NotSaved)
        } else if is_custom(selection.resource) {
            Ok(select(self.layers(), selection))
        } else {
            Ok(select([&self.plain], selection))
        }
    }

    /// Whether the files tell which objects match: a dump asked, or plain output has the kind.
    pub fn covers(&self, selection: &Selection) -> bool {
        self.answered(selection).is_some() || self.plain.has_type(selection)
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
    fn add(&mut self, object: &Value, compressed: Compressed) -> Result<(), String> {
        let text = |path: &[&str]| json::get(object, path).and_then(Value::as_str);
        let (Some(api_version), Some(kind), Some(name)) = (
            text(&["apiVersion"]),
            text(&["kind"]),
            text(&["metadata", "name"]),
        ) else {
            return Err(
                "expected a dump, or objects with apiVersion, kind and metadata.name".to_owned(),
            );
        };
        let namespace = text(&["metadata", "namespace"]).unwrap_or_default();
        let of_type = self.0.entry((api_version.to_owned(), kind.to_owned()));
        let shelf = of_type
            .or_default()
            .entry(namespace.to_owned())
            .or_default();
        let labels = object["metadata"]["labels"]
            .as_object()
            .into_iter()
            .flatten();
        let keys = labels.filter_map(|(_, value)| value.as_str());
        for key in keys.chain([name]).chain(text(&["involvedObject", "name"])) {
            shelf.by_key.insert((hash(key), shelf.objects.len()));
        }
        shelf.objects.push((name.to_owned(), compressed));
        Ok(())
    }

    /// Those of the selection's type and namespace, each with its namespace.
    fn shelves(&self, selection: &Selection) -> Vec<(&String, &Shelf)> {
        let resource = selection.resource;
        let of_type = self
            .0
            .get(&(resource.api_version(), resource.kind.to_owned()));
        match (of_type, &selection.namespace) {
            (None, _) => Vec::new(),
            (Some(all), None) => all.iter().collect(),
            (Some(all), Some(namespace)) => Vec::from_iter(all.get_key_value(namespace)),
        }
    }

    fn has_type(&self, selection: &Selection) -> bool {
        !self.shelves(selection).is_empty()
    }
}

impl Shelf {
    /// The objects that may have this key, in the order of the files.
    fn candidates(&self, key: Option<&Key>) -> Vec<&(String, Compressed)> {
        let Some(key) = key.map(|key| hash(key.value())) else {
            return self.objects.iter().collect();
        };
        let found = self.by_key.range((key, 0)..=(key, usize::MAX));
        found
            .filter_map(|(_, index)| self.objects.get(*index))
            .collect()
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

fn is_custom(resource: Resource) -> bool {
    resource.group.contains('.') && resource != resources::CRDS
}

fn select<'o>(layers: impl IntoIterator<Item = &'o Objects>, selection: &'o Selection) -> Each<'o> {
    let mut latest = BTreeMap::new();
    for (namespace, shelf) in layers.into_iter().flat_map(|it| it.shelves(selection)) {
        for (name, object) in shelf.candidates(selection.key.as_ref()) {
            latest.insert((namespace, name), object);
        }
    }
    let objects = latest.into_values().map(|object| {
        Object::new(selection.resource, object.value()).map_err(ApiError::Unavailable)
    });
    Box::new(objects.filter(|read| read.as_ref().map_or(true, |it| selection.matches(it))))
}
