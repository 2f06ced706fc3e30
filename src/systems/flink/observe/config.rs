//! A job's effective configuration: its spec, over what the operator's own defaults add.

use std::cell::OnceCell;

use super::defaults;
use crate::model::image::Version;
use crate::model::{Fact, Facts, Selection, resources};
use crate::systems::flink::ha;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::settings::{self, Settings};
use crate::systems::flink::resource::spec::Spec;
use crate::systems::flink::resource::status::JobManagerState;
use crate::systems::flink::resource::version::FlinkVersion;

const HA_TYPE: [&str; 3] = [
    "high-availability.type",
    "high-availability",
    "recovery.mode",
];
/// A setting under its present name and its older ones, as are those that follow.
pub const CHECKPOINT_DIRECTORY: [&str; 3] = [
    "execution.checkpointing.dir",
    "state.checkpoints.dir",
    "state.backend.fs.checkpointdir",
];
pub const SAVEPOINT_DIRECTORY: [&str; 3] = [
    "execution.checkpointing.savepoint-dir",
    "state.savepoints.dir",
    "savepoints.state.backend.fs.dir",
];
pub const HA_DIRECTORY: [&str; 3] = [
    "high-availability.storageDir",
    "high-availability.zookeeper.storageDir",
    "recovery.zookeeper.storageDir",
];
const ZOOKEEPER_QUORUM: [&str; 2] = [
    "high-availability.zookeeper.quorum",
    "recovery.zookeeper.quorum",
];
const ZOOKEEPER_ROOT: [&str; 2] = [
    "high-availability.zookeeper.path.root",
    "recovery.zookeeper.path.root",
];
/// Flink 2 takes either of these two, and the operator knows only the second.
pub const ZOOKEEPER_PLANS: &str = "high-availability.zookeeper.path.execution-plans";
pub const ZOOKEEPER_JOB_GRAPHS: &str = "high-availability.zookeeper.path.jobgraphs";
const CLAIM_MODE: [&str; 2] = [
    "execution.state-recovery.claim-mode",
    "execution.savepoint-restore-mode",
];
const IGNORE_UNCLAIMED_STATE: [&str; 2] = [
    "execution.state-recovery.ignore-unclaimed-state",
    "execution.savepoint.ignore-unclaimed-state",
];
pub const CHECKPOINT_INTERVAL: &str = "execution.checkpointing.interval";
pub const ENTROPY_KEY: &str = "s3.entropy.key";
/// What the operator derives from a spec for one deployment, and so is no default.
const OF_ONE_DEPLOYMENT: [&str; 6] = [
    "$internal.",
    "pipeline.jars",
    "pipeline.classpaths",
    "execution.savepoint.",
    "execution.state-recovery.",
    "kubernetes.container.image.ref",
];
const RETENTION: &str = "execution.checkpointing.externalized-checkpoint-retention";

/// Where a job keeps its HA metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HaKind {
    Off,
    Kubernetes,
    ZooKeeper,
    /// A factory of the user's own: HA is on, but the operator never finds its metadata.
    Custom,
    /// The configuration could not be read, for this reason.
    Unknown(String),
}

/// Looks settings up in the spec, the session cluster's spec, the deployed configuration and the
/// operator's defaults. Each source costs a request, so it is read only if those before it lack the
/// key.
pub struct Config<'c> {
    job: &'c Job<'c>,
    spec: &'c Spec,
    facts: &'c Facts,
    /// The spec has been deployed, with the defaults of that day. Any other gets today's.
    is_deployed: bool,
    session: OnceCell<Fact<Spec>>,
    deployed: OnceCell<Fact<Settings>>,
    defaults: OnceCell<Fact<Settings>>,
}

impl<'c> Config<'c> {
    /// The configuration that `spec` would be deployed with.
    pub fn new(job: &'c Job<'c>, spec: &'c Spec, facts: &'c Facts) -> Self {
        Self {
            job,
            spec,
            facts,
            is_deployed: false,
            session: OnceCell::new(),
            deployed: OnceCell::new(),
            defaults: OnceCell::new(),
        }
    }

    /// The configuration that the job runs with. `spec` is the one that was deployed.
    pub fn as_deployed(job: &'c Job<'c>, spec: &'c Spec, facts: &'c Facts) -> Self {
        Self {
            is_deployed: true,
            ..Self::new(job, spec, facts)
        }
    }

    /// The first of `keys` that is set, or why that cannot be told.
    pub fn get(&self, keys: &[&str]) -> Result<Option<&str>, String> {
        if let Some(value) = settings::first(&self.spec.settings, keys) {
            return Ok(Some(value));
        }
        // A key that the spec sets to nothing hides that key in every other source.
        let mut keys = keys.to_vec();
        keys.retain(|key| !self.spec.settings.contains_key(*key));
        let keys = keys.as_slice();
        if self.job.resource_type == ResourceType::SessionJob {
            let session = self
                .session()
                .as_ref()
                .known()
                .map_err(|why| format!("its session cluster could not be read ({why})"))?;
            if let Some(value) =
                session.and_then(|session| settings::first(&session.settings, keys))
            {
                return Ok(Some(value));
            }
        }
        if !self.is_deployed
            && let Fact::Present(defaults) = self.defaults()
        {
            return Ok(settings::first(defaults, keys));
        }
        // The deployed configuration shows a default only where the deployed spec did not set the
        // key itself.
        let overridden = self.job.deployed().is_some_and(|deployed| {
            settings::first(&deployed.parsed.spec.settings, keys).is_some()
        });
        if !overridden && !keys.iter().any(|key| settings::is_ignored(key)) {
            match self.deployed() {
                Fact::Present(deployed) => return Ok(settings::first(deployed, keys)),
                Fact::Pending => return Err("not read yet".to_owned()),
                _ => {}
            }
        }
        let defaults = self
            .defaults()
            .as_ref()
            .known()
            .map_err(|why| format!("the operator's defaults could not be read ({why})"))?;
        Ok(defaults.and_then(|defaults| settings::first(defaults, keys)))
    }

    /// Every setting that is known. Where the operator's defaults cannot be read, those that the
    /// running cluster shows stand in for them.
    pub fn merged(&self) -> Settings {
        let mut merged = match self.operator_defaults() {
            Some(defaults) => defaults.clone(),
            None => self.defaults_as_deployed(),
        };
        if self.job.resource_type == ResourceType::SessionJob
            && let Fact::Present(session) = self.session()
        {
            merged.extend(session.settings.clone());
        }
        merged.extend(self.spec.settings.clone());
        merged
    }

    fn defaults_as_deployed(&self) -> Settings {
        let mut settings = self.deployed().clone().present().unwrap_or_default();
        let of_spec = self.job.deployed().map(|it| &it.parsed.spec.settings);
        settings.retain(|key, _| {
            of_spec.is_none_or(|of_spec| !of_spec.contains_key(key))
                && !OF_ONE_DEPLOYMENT.iter().any(|start| key.starts_with(start))
        });
        settings
    }

    /// The first of `keys` that is known to be set.
    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.get(keys).ok().flatten()
    }

    /// Whether the first of `keys` that is set has this value, in any case of letters.
    pub fn is(&self, keys: &[&str], value: &str) -> bool {
        self.text(keys)
            .is_some_and(|set| set.eq_ignore_ascii_case(value))
    }

    /// Whether none of `keys` is set, as far as can be seen.
    pub fn lacks(&self, keys: &[&str]) -> bool {
        self.get(keys) == Ok(None)
    }

    /// The same, for a refusal. Defaults that were not found may hold anything.
    pub fn surely_lacks(&self, keys: &[&str]) -> bool {
        self.lacks(keys) && self.operator_defaults().is_some()
    }

    /// The operator's present defaults, if they can be read.
    pub fn operator_defaults(&self) -> Option<&Settings> {
        self.defaults().as_ref().present()
    }

    /// The operator's release, which its Helm chart puts on the ConfigMap of its defaults.
    pub fn operator_version(&self) -> Option<Version> {
        defaults::operator_version(self.facts)
    }

    /// The directory in which the `_metadata` files are, for a checkpoint or savepoint directory.
    pub fn directory(&self, keys: &[&str]) -> Option<String> {
        let directory = self.text(keys)?;
        let marker = if directory.starts_with("s3") {
            self.text(&[ENTROPY_KEY])
        } else {
            None
        };
        Some(settings::without_entropy(directory, marker))
    }

    /// Whether `allowNonRestoredState` is on, or with that left out, the setting that it stands for.
    pub fn drops_unclaimed_state(&self) -> bool {
        let stated = self
            .spec
            .job
            .as_ref()
            .and_then(|job| job.allow_non_restored_state);
        stated.unwrap_or_else(|| self.is(&IGNORE_UNCLAIMED_STATE, "true"))
    }

    /// The setting by which Flink takes over the snapshot that it starts from, if it does.
    pub fn claims_snapshots(&self) -> Option<&'static str> {
        let key = CLAIM_MODE
            .into_iter()
            .find(|key| self.text(&[key]).is_some())?;
        self.is(&[key], "claim").then_some(key)
    }

    /// Whether the job is meant to keep no state: its mode says so, or it takes no checkpoints.
    pub fn is_stateless(&self) -> bool {
        !self.spec.is_stateful() && (self.spec.stated_mode().is_some() || !self.checkpoints())
    }

    /// An operator option, at its built-in default where nothing that we can read sets it.
    pub fn option(&self, name: &str, default: bool) -> bool {
        self.option_text(name)
            .map_or(default, |value| value.eq_ignore_ascii_case("true"))
    }

    /// The value of `kubernetes.operator.NAME`, if it is known to be set.
    pub fn option_text(&self, name: &str) -> Option<&str> {
        self.text(&[&format!("kubernetes.operator.{name}")])
    }

    /// The value of `job.autoscaler.NAME`, if it is known to be set.
    pub fn autoscaler(&self, name: &str) -> Option<&str> {
        let [present, older] = settings::autoscaler_keys(name);
        self.text(&[&present, &older])
    }

    /// The kind of HA that the configuration asks for.
    pub fn ha(&self) -> HaKind {
        let kind = match self.get(&HA_TYPE) {
            Ok(kind) => kind.map(str::to_ascii_lowercase),
            Err(why) => return HaKind::Unknown(why),
        };
        match kind.as_deref() {
            None if self.has_unexplained_metadata() => HaKind::Kubernetes,
            None | Some("none") => HaKind::Off,
            Some(
                "kubernetes"
                | "org.apache.flink.kubernetes.highavailability.kuberneteshaservicesfactory",
            ) => HaKind::Kubernetes,
            Some("zookeeper") => HaKind::ZooKeeper,
            Some(_) => HaKind::Custom,
        }
    }

    /// Where in ZooKeeper the HA metadata is, if it is there.
    pub fn quorum(&self) -> Option<ha::Quorum<'_>> {
        if self.ha() != HaKind::ZooKeeper {
            return None;
        }
        Some(ha::Quorum {
            servers: self.text(&ZOOKEEPER_QUORUM)?,
            root: self.text(&ZOOKEEPER_ROOT).unwrap_or("/flink"),
            job_graphs: self.text(&[ZOOKEEPER_PLANS, ZOOKEEPER_JOB_GRAPHS]),
        })
    }

    /// Whether HA is off, with the certainty that a refusal needs.
    pub fn surely_lacks_ha(&self) -> bool {
        self.is(&HA_TYPE, "none") || self.surely_lacks(&HA_TYPE)
    }

    /// When the cluster is gone and the operator's defaults cannot be found, HA ConfigMaps are the
    /// only sign left that HA is on.
    fn has_unexplained_metadata(&self) -> bool {
        let job = self.job;
        (job.is_stopped() || job.job_manager_is(JobManagerState::Missing))
            && matches!(
                (self.deployed(), self.defaults()),
                (Fact::Absent, Fact::Absent)
            )
            && ha::config_maps(job.object.namespace(), job.cluster(), self.facts)
                .present()
                .is_some_and(|maps| !maps.is_empty())
    }

    /// Whether the job is set up to keep state. Where that cannot be told, it is taken to be.
    pub fn checkpoints(&self) -> bool {
        !self.lacks(&[&[CHECKPOINT_INTERVAL], &CHECKPOINT_DIRECTORY[..]].concat())
    }

    /// The retention setting, if it makes Flink delete a cancelled job's checkpoints. When it is
    /// unset, the operator has them retained.
    pub fn drops_checkpoints_on_cancel(&self) -> Option<&str> {
        self.get(&[RETENTION])
            .ok()?
            .filter(|value| !value.eq_ignore_ascii_case("RETAIN_ON_CANCELLATION"))
    }

    /// The Flink version that runs the job. A session job has that of its cluster.
    pub fn flink_version(&self) -> Option<FlinkVersion> {
        match self.job.resource_type {
            ResourceType::SessionJob => self.session().as_ref().present()?.flink_version(),
            _ => self.spec.flink_version(),
        }
    }

    fn session(&self) -> &Fact<Spec> {
        self.session.get_or_init(|| {
            let cluster = self.facts.get(&self.job.cluster_selection());
            cluster.map(|cluster| Spec::of(cluster.spec()).unwrap_or_default())
        })
    }

    /// The merged configuration that the running cluster was deployed with.
    fn deployed(&self) -> &Fact<Settings> {
        self.deployed.get_or_init(|| {
            let (namespace, cluster) = (self.job.object.namespace(), self.job.cluster());
            let name = format!("flink-config-{cluster}");
            let selection = if !self.facts.in_set {
                Selection::named(resources::CONFIG_MAPS, namespace, &name)
            } else if self.spec.is_standalone() {
                Selection::within(resources::CONFIG_MAPS, namespace)
                    .label("type", "flink-standalone-kubernetes")
                    .keyed("app", cluster)
            } else {
                // Over a set, the HA ConfigMaps are listed anyway, and this one has the same
                // labels.
                ha::selection(namespace, cluster)
            };
            self.facts.list(&selection).and_then(|maps| {
                match maps.iter().find(|map| map.name() == name) {
                    Some(map) => Fact::Present(settings::of_config_map(&map.value()["data"])),
                    None => Fact::Absent,
                }
            })
        })
    }

    /// The default configuration of the operator that watches the job's namespace.
    fn defaults(&self) -> &Fact<Settings> {
        self.defaults.get_or_init(|| {
            defaults::read(
                self.job.object.namespace(),
                || self.flink_version(),
                self.facts,
            )
        })
    }
}
