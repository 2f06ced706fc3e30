//! The two shapes of the spec, which share one API version: `global` and `groups` up to operator
//! v0.4, `image` and `nodeGroups` from then on. Where a spec holds both, the operator lets the old
//! one win.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::{Value, json};

use crate::model::json;

/// A component of RisingWave, or the standalone pod that runs them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Meta,
    Standalone,
    Frontend,
    Compute,
    Compactor,
    Connector,
}

impl Role {
    const GROUPED: [Role; 5] = [
        Role::Meta,
        Role::Frontend,
        Role::Compute,
        Role::Compactor,
        Role::Connector,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Role::Meta => "meta",
            Role::Standalone => "standalone",
            Role::Frontend => "frontend",
            Role::Compute => "compute",
            Role::Compactor => "compactor",
            Role::Connector => "connector",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::GROUPED
            .into_iter()
            .chain([Role::Standalone])
            .find(|role| role.name() == name)
    }

    pub fn runs_meta(self) -> bool {
        matches!(self, Role::Meta | Role::Standalone)
    }

    pub fn runs_compute(self) -> bool {
        matches!(self, Role::Compute | Role::Standalone)
    }
}

/// One group of one component, which the operator runs as one workload.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupId {
    pub role: Role,
    pub name: String,
}

impl GroupId {
    fn unnamed(role: Role) -> Self {
        Self {
            role,
            name: String::new(),
        }
    }

    pub fn workload_name(&self, cluster: &str) -> String {
        format!("{cluster}-{self}")
    }
}

impl fmt::Display for GroupId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.role.name())?;
        if self.name.is_empty() {
            Ok(())
        } else {
            write!(f, "-{}", self.name)
        }
    }
}

/// A group as the spec describes it.
pub struct Group<'s> {
    pub id: GroupId,
    pub replicas: u32,
    /// Its own image, or else the default.
    pub image: Option<&'s str>,
    pub own_image: Option<&'s str>,
    /// Its entry in the spec, with the JSON pointer to it. The old shape's unnamed group has none.
    pub entry: Option<(String, &'s Value)>,
}

/// A view of a RisingWave's spec, of either shape.
#[derive(Clone, Copy)]
pub struct Spec<'s>(pub &'s Value);

impl<'s> Spec<'s> {
    pub fn is_old_shape(self) -> bool {
        self.text(&["global", "image"]).is_some()
            || (self.get(&["storages"]).is_some() && self.text(&["image"]).is_none())
    }

    pub fn is_standalone(self) -> bool {
        self.get(&["enableStandaloneMode"]) == Some(&Value::Bool(true))
    }

    pub fn uses_kruise(self) -> bool {
        self.get(&["enableOpenKruise"]) == Some(&Value::Bool(true))
    }

    pub fn default_image(self) -> Option<&'s str> {
        self.text(self.default_image_path())
    }

    /// The default image, or meta's where every group has its own.
    pub fn version(self) -> Option<&'s str> {
        let groups = self.groups();
        let in_use = groups.is_empty()
            || groups
                .iter()
                .any(|group| group.image == self.default_image());
        match self.default_image() {
            Some(image) if in_use => Some(image),
            _ => groups.first()?.image,
        }
    }

    /// The groups that have a workload, meta first.
    pub fn groups(self) -> Vec<Group<'s>> {
        if self.is_standalone() {
            let entry = self
                .get(&["components", "standalone"])
                .map(|entry| ("/components/standalone".into(), entry));
            let replicas = self
                .get(&["components", "standalone", "replicas"])
                .map_or(1, count);
            return vec![self.group(GroupId::unnamed(Role::Standalone), replicas, entry)];
        }
        let mut groups = Vec::new();
        let list = if self.is_old_shape() {
            "groups"
        } else {
            "nodeGroups"
        };
        for role in Role::GROUPED {
            let unnamed = self
                .get(&["global", "replicas", role.name()])
                .map_or(0, count);
            if self.is_old_shape() && unnamed > 0 {
                groups.push(self.group(GroupId::unnamed(role), unnamed, None));
            }
            let entries = self
                .get(&["components", role.name(), list])
                .and_then(Value::as_array);
            for (index, entry) in entries.into_iter().flatten().enumerate() {
                let name = Spec(entry).text(&["name"]).unwrap_or_default().to_owned();
                let replicas = entry.get("replicas").map_or(0, count);
                let pointer = format!("/components/{}/{list}/{index}", role.name());
                groups.push(self.group(GroupId { role, name }, replicas, Some((pointer, entry))));
            }
        }
        groups
    }

    pub fn images(self) -> Images {
        let groups = self.groups();
        Images::new(
            self.default_image(),
            groups
                .iter()
                .filter_map(|group| Some((&group.id, group.image?))),
        )
    }

    /// Where in a group's entry its own image goes.
    pub fn own_image_path(self) -> &'static [&'static str] {
        if self.is_old_shape() {
            &["image"]
        } else {
            &["template", "spec", "image"]
        }
    }

    /// The spec without its replica counts.
    pub fn without_scale(self) -> Value {
        let mut spec = self.0.clone();
        json::remove(&mut spec, &["global", "replicas"]);
        for (pointer, _) in self.groups().into_iter().filter_map(|group| group.entry) {
            if let Some(entry) = spec.pointer_mut(&pointer) {
                json::remove(entry, &["replicas"]);
            }
        }
        json::simplify(&mut spec);
        spec
    }

    /// The components whose running pods are replaced or removed on the way to `next`.
    pub fn restarts(self, next: Spec) -> BTreeSet<Role> {
        let everything = self.shared_pod_settings() != next.shared_pod_settings();
        let next_groups = next.groups();
        let survives = |group: &Group| {
            next_groups.iter().any(|after| {
                after.id == group.id
                    && after.replicas > 0
                    && after.image == group.image
                    && self.pod_settings(group) == next.pod_settings(after)
            })
        };
        let running = self.groups().into_iter().filter(|group| group.replicas > 0);
        running
            .filter(|group| everything || !survives(group))
            .map(|group| group.id.role)
            .collect()
    }

    pub fn get(self, path: &[&str]) -> Option<&'s Value> {
        json::get(self.0, path)
    }

    /// The string at `path`, unless it is empty.
    pub fn text(self, path: &[&str]) -> Option<&'s str> {
        self.get(path)?.as_str().filter(|text| !text.is_empty())
    }

    fn default_image_path(self) -> &'static [&'static str] {
        if self.is_old_shape() {
            &["global", "image"]
        } else {
            &["image"]
        }
    }

    fn group(self, id: GroupId, replicas: u32, entry: Option<(String, &'s Value)>) -> Group<'s> {
        let own_image = entry
            .as_ref()
            .and_then(|(_, entry)| Spec(entry).text(self.own_image_path()));
        Group {
            id,
            replicas,
            image: own_image.or(self.default_image()),
            own_image,
            entry,
        }
    }

    /// The fields that reach the pods of every component.
    fn shared_pod_settings(self) -> Value {
        const ELSEWHERE: &[&[&str]] = &[
            &["components"],
            &["image"],
            &["global", "image"],
            &["global", "replicas"],
            &["global", "serviceType"],
            &["frontendServiceType"],
            &["additionalFrontendServiceMetadata"],
            &["additionalMetaServiceMetadata"],
            &["enableDefaultServiceMonitor"],
        ];
        without(self.0, ELSEWHERE)
    }

    /// The fields of the component and of the group that reach the group's pods, less the image.
    fn pod_settings(self, group: &Group) -> [Value; 2] {
        let component = if self.is_standalone() {
            None
        } else {
            self.get(&["components", group.id.role.name()])
        };
        let entry = group.entry.as_ref().map(|(_, entry)| *entry);
        [
            without(
                component.unwrap_or(&json!({})),
                &[&["groups"], &["nodeGroups"]],
            ),
            without(
                entry.unwrap_or(&json!({})),
                &[&["replicas"], &["upgradeStrategy"], self.own_image_path()],
            ),
        ]
    }
}

fn count(value: &Value) -> u32 {
    value
        .as_u64()
        .and_then(|count| count.try_into().ok())
        .unwrap_or(0)
}

fn without(value: &Value, paths: &[&[&str]]) -> Value {
    let mut rest = value.clone();
    for path in paths {
        json::remove(&mut rest, path);
    }
    json::simplify(&mut rest);
    rest
}

/// What a rollback goes back on: the default image, and the groups that run another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Images {
    pub default: Option<String>,
    pub exceptions: BTreeMap<GroupId, String>,
}

impl Images {
    pub fn new<'i>(
        default: Option<&str>,
        groups: impl IntoIterator<Item = (&'i GroupId, &'i str)>,
    ) -> Self {
        let differing = groups
            .into_iter()
            .filter(|(_, image)| Some(*image) != default);
        let exceptions = differing
            .map(|(id, image)| (id.clone(), image.to_owned()))
            .collect();
        Self {
            default: default.map(str::to_owned),
            exceptions,
        }
    }

    pub fn of(&self, group: &GroupId) -> Option<&str> {
        self.exceptions
            .get(group)
            .or(self.default.as_ref())
            .map(String::as_str)
    }

    /// The smallest spec that has these images. Always in the new shape, so that a conversion
    /// changes no revision.
    pub fn as_spec(&self) -> Value {
        let mut spec = json!({"image": self.default});
        for (id, image) in &self.exceptions {
            let template = json!({"spec": {"image": image}});
            if id.role == Role::Standalone {
                json::set(&mut spec, &["enableStandaloneMode"], true.into());
                json::set(
                    &mut spec,
                    &["components", "standalone", "template"],
                    template,
                );
            } else {
                let path = ["components", id.role.name(), "nodeGroups"];
                let mut groups = json::get(&spec, &path)
                    .and_then(Value::as_array)
                    .cloned()
                    .unwrap_or_default();
                groups.push(json!({"name": id.name, "template": template}));
                json::set(&mut spec, &path, groups.into());
            }
        }
        json::strip_nulls(&mut spec);
        spec
    }

    /// Gives these images to the groups that `spec` has, and changes nothing else.
    pub fn write_to(&self, spec: &mut Value) {
        let before = spec.clone();
        let before = Spec(&before);
        if let Some(default) = &self.default {
            json::set(spec, before.default_image_path(), default.as_str().into());
        }
        for group in before.groups() {
            let Some(entry) = group
                .entry
                .as_ref()
                .and_then(|(pointer, _)| spec.pointer_mut(pointer))
            else {
                continue;
            };
            let pinned_to_default =
                group.own_image.is_some() && group.own_image == before.default_image();
            let image = match self.exceptions.get(&group.id) {
                None if pinned_to_default => self.default.as_ref(),
                exception => exception,
            };
            if let Some(image) = image {
                json::set(entry, before.own_image_path(), image.as_str().into());
            } else if group.own_image.is_some() {
                json::remove(entry, before.own_image_path());
            }
        }
    }
}

/// A manifest's spec with the live spec's ports. A webhook fills in the old shape's ports on
/// creation only, so a manifest rarely has them.
pub fn with_defaulted_ports(live: &Value, manifest: &Value) -> Value {
    let mut spec = manifest.clone();
    for role in Role::GROUPED {
        let path = ["components", role.name(), "ports"];
        if let Some(mut ports) = json::get(live, &path).cloned() {
            json_patch::merge(&mut ports, json::get(manifest, &path).unwrap_or(&json!({})));
            json::set(&mut spec, &path, ports);
        }
    }
    spec
}
