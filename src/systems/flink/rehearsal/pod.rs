//! The probe's pod: a JobManager's, less all that would let it act as one.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Container, EmptyDirVolumeSource, EnvVar, EnvVarSource, LocalObjectReference, PodSpec,
    PodTemplateSpec, SecretKeySelector, SecretVolumeSource, Toleration, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::Value;

use super::probe::{self, Input};
use crate::model::{Facts, Selection, resources};
use crate::systems::flink::resource::pod_template::{self, MAIN_CONTAINER};
use crate::systems::flink::resource::settings::{self, Settings};
use crate::systems::flink::resource::spec::{self, ParsedSpec, Process};

const WORK_VOLUME: &str = "streamops-probe";
const WORK_DIRECTORY: &str = "/streamops-probe";
/// Linux takes no environment variable of more than 128 KiB.
const LONGEST_INPUT: usize = 120 << 10;
const MEBIBYTE: f64 = 1024.0 * 1024.0;
/// A SQL job's planner needs half of this.
const LEAST_MEBIBYTES: f64 = 768.0;
const JVM_OPTIONS: [&[&str]; 4] = [
    &["env.java.default-opts.all"],
    &["env.java.opts.all", "env.java.opts"],
    &["env.java.default-opts.jobmanager"],
    &["env.java.opts.jobmanager"],
];
/// A mesh's proxy would outlive the probe.
const NO_MESH: [(&str, &str); 2] = [
    ("sidecar.istio.io/inject", "false"),
    ("linkerd.io/inject", "disabled"),
];

/// The pod that runs `input` in the image of the `cluster` spec, whose whole configuration is
/// `settings`. The error says why there can be none.
pub fn template(
    namespace: &str,
    cluster: &ParsedSpec,
    settings: &Settings,
    input: &Input,
    facts: &Facts,
) -> Result<PodTemplateSpec, String> {
    let by_name = settings::first(
        settings,
        &["kubernetes.operator.pod-template.merge-arrays-by-name"],
    );
    let mut merged = pod_template::of_job_manager(&cluster.raw, by_name == Some("true"));
    spec::quantities_as_text(&mut merged, false);
    let template: PodTemplateSpec = serde_json::from_value(merged)
        .map_err(|_| "the pod template has a field of the wrong type".to_owned())?;
    let mut pod = template.spec.unwrap_or_default();

    let mut containers = std::mem::take(&mut pod.containers).into_iter();
    let mut main = containers
        .find(|container| container.name == MAIN_CONTAINER)
        .unwrap_or_default();
    add_from_settings(&mut pod, &mut main, settings);
    pod.containers = vec![probe_container(main, cluster, settings, input)?];
    pod.volumes.get_or_insert_default().push(empty(WORK_VOLUME));
    let in_settings = [
        "kubernetes.jobmanager.service-account",
        "kubernetes.service-account",
    ];
    pod.service_account_name = (cluster.spec.service_account.clone())
        .or(settings::first(settings, &in_settings).map(str::to_owned))
        .or(pod.service_account_name);
    disarm(&mut pod);
    protect_volumes(&mut pod, namespace, facts);

    // No label is kept, since Services, the operator and Flink itself select on them.
    let mut annotations = (template.metadata.and_then(|it| it.annotations)).unwrap_or_default();
    let of_job_manager = settings::first(settings, &["kubernetes.jobmanager.annotations"]);
    annotations.extend(pairs(of_job_manager.unwrap_or_default()));
    annotations.retain(|key, _| !is_about_absent_container(key, &pod));
    annotations.extend(NO_MESH.map(|(key, value)| (key.to_owned(), value.to_owned())));
    Ok(PodTemplateSpec {
        metadata: Some(ObjectMeta {
            annotations: Some(annotations),
            ..ObjectMeta::default()
        }),
        spec: Some(pod),
    })
}

fn probe_container(
    main: Container,
    cluster: &ParsedSpec,
    settings: &Settings,
    input: &Input,
) -> Result<Container, String> {
    let text = |keys: &[&str]| settings::first(settings, keys).map(str::to_owned);
    let image = (cluster.spec.image.clone())
        .or(text(&[
            "kubernetes.container.image.ref",
            "kubernetes.container.image",
        ]))
        .or(main.image)
        .ok_or("the spec names no image")?;
    let pull_policy = (cluster.raw["imagePullPolicy"].as_str().map(str::to_owned))
        .or(text(&["kubernetes.container.image.pull-policy"]))
        .or(main.image_pull_policy);

    let input = for_environment(&serde_json::to_string(input).unwrap_or_default());
    if input.len() > LONGEST_INPUT {
        return Err(format!(
            "the job's settings and arguments take more than {} KiB",
            LONGEST_INPUT >> 10
        ));
    }
    let jvm_options: Vec<_> = JVM_OPTIONS.into_iter().filter_map(text).collect();
    let mut env = main.env.unwrap_or_default();
    env.extend([
        variable("STREAMOPS_PROBE_DIR", WORK_DIRECTORY),
        variable("STREAMOPS_PROBE_INPUT", &input),
        variable(
            "STREAMOPS_PROBE_JVM_OPTIONS",
            &jvm_options.join(" ").replace('"', ""),
        ),
        variable("STREAMOPS_PROBE_SOURCE", probe::SOURCE),
    ]);
    let mut mounts = main.volume_mounts.unwrap_or_default();
    mounts.push(mount(WORK_VOLUME, WORK_DIRECTORY));

    let bytes = (cluster.spec.memory(Process::JobManager))
        .or(settings::first(
            settings,
            &["jobmanager.memory.process.size"],
        ))
        .and_then(settings::memory_size);
    let mebibytes = (bytes.unwrap_or_default() / MEBIBYTE).max(LEAST_MEBIBYTES);
    let amounts = |cpu: &str| {
        let amounts = [
            ("cpu", cpu.to_owned()),
            ("memory", format!("{mebibytes:.0}Mi")),
        ];
        amounts.map(|(name, amount)| (name.to_owned(), Quantity(amount)))
    };
    let mut resources = main.resources.unwrap_or_default();
    resources
        .requests
        .get_or_insert_default()
        .extend(amounts("250m"));
    resources
        .limits
        .get_or_insert_default()
        .extend(amounts("1"));

    // The entry point comes first as it does for a JobManager: it puts the plugins in place.
    let entry_point =
        text(&["kubernetes.entry.path"]).unwrap_or("/docker-entrypoint.sh".to_owned());
    Ok(Container {
        name: MAIN_CONTAINER.to_owned(),
        image: Some(image),
        image_pull_policy: Some(pull_policy.unwrap_or("IfNotPresent".to_owned())),
        command: Some(vec![entry_point]),
        args: Some(["bash", "-c", probe::SCRIPT].map(str::to_owned).into()),
        env: Some(env),
        env_from: main.env_from,
        volume_mounts: Some(mounts),
        resources: Some(resources),
        security_context: main.security_context,
        working_dir: main.working_dir,
        ..Container::default()
    })
}

/// Escapes what would not reach the probe as it is: the kubelet expands `$(NAME)`, and Java reads
/// its environment in the image's locale.
fn for_environment(json: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() && byte != b'$' => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect()
}

/// Adds what Flink itself puts in a JobManager's pod for these settings.
fn add_from_settings(pod: &mut PodSpec, main: &mut Container, settings: &Settings) {
    let value = |key| settings::first(settings, &[key]).unwrap_or_default();
    let items = |key| {
        value(key)
            .split(';')
            .map(str::trim)
            .filter(|it| !it.is_empty())
    };
    let env = main.env.get_or_insert_default();
    for (key, value) in settings {
        let name = key.strip_prefix("containerized.master.env.");
        env.extend(name.map(|name| variable(name, value)));
    }
    for mut reference in items("kubernetes.env.secretKeyRef").map(pairs) {
        let mut field = |key| reference.remove(key).unwrap_or_default();
        let selector = SecretKeySelector {
            name: field("secret"),
            key: field("key"),
            optional: None,
        };
        env.push(EnvVar {
            name: field("env"),
            value: None,
            value_from: Some(EnvVarSource {
                secret_key_ref: Some(selector),
                ..EnvVarSource::default()
            }),
        });
    }
    for (number, (secret, path)) in pairs(value("kubernetes.secrets")).into_iter().enumerate() {
        let name = format!("{WORK_VOLUME}-secret-{number}");
        main.volume_mounts
            .get_or_insert_default()
            .push(mount(&name, &path));
        pod.volumes.get_or_insert_default().push(Volume {
            name,
            secret: Some(SecretVolumeSource {
                secret_name: Some(secret),
                ..SecretVolumeSource::default()
            }),
            ..Volume::default()
        });
    }
    for name in items("kubernetes.container.image.pull-secrets") {
        let name = name.to_owned();
        pod.image_pull_secrets
            .get_or_insert_default()
            .push(LocalObjectReference { name });
    }
    for (key, value) in pairs(value("kubernetes.jobmanager.node-selector")) {
        pod.node_selector.get_or_insert_default().insert(key, value);
    }
    for mut fields in items("kubernetes.jobmanager.tolerations").map(pairs) {
        pod.tolerations.get_or_insert_default().push(Toleration {
            key: fields.remove("key"),
            operator: fields.remove("operator"),
            value: fields.remove("value"),
            effect: fields.remove("effect"),
            toleration_seconds: None,
        });
    }
}

/// Takes away the token with which the HA ConfigMaps could be written, and whatever would keep the
/// pod alive or give it a JobManager's place.
fn disarm(pod: &mut PodSpec) {
    pod.automount_service_account_token = Some(false);
    pod.restart_policy = Some("Never".to_owned());
    pod.termination_grace_period_seconds = Some(1);
    (pod.hostname, pod.subdomain) = (None, None);
    (pod.readiness_gates, pod.topology_spread_constraints) = (None, None);
    if let Some(affinity) = &mut pod.affinity {
        (affinity.pod_affinity, affinity.pod_anti_affinity) = (None, None);
    }
    // An init container with a restart policy is a sidecar.
    if let Some(containers) = &mut pod.init_containers {
        containers.retain(|container| container.restart_policy.is_none());
    }
    let projections = pod.volumes.iter_mut().flatten();
    for sources in projections.filter_map(|volume| volume.projected.as_mut()?.sources.as_mut()) {
        // A token with an audience is for somebody else, such as a cloud's storage.
        sources.retain(|source| {
            let token = source.service_account_token.as_ref();
            token.is_none_or(|token| token.audience.as_ref().is_some_and(|it| !it.is_empty()))
        });
    }
}

/// Makes every volume that outlives the pod read-only, since the job's state and HA files may be on
/// it. One that a single node holds would keep the pod from starting, and is left empty.
fn protect_volumes(pod: &mut PodSpec, namespace: &str, facts: &Facts) {
    let mut lasting = Vec::new();
    for volume in pod.volumes.iter_mut().flatten() {
        if let Some(claim) = &volume.persistent_volume_claim
            && !can_be_shared(namespace, &claim.claim_name, facts)
        {
            *volume = empty(&volume.name);
        }
        if volume.empty_dir.is_none() && volume.ephemeral.is_none() {
            lasting.push(volume.name.clone());
        }
    }
    let init_containers = pod.init_containers.iter_mut().flatten();
    for container in pod.containers.iter_mut().chain(init_containers) {
        let mounts = container.volume_mounts.iter_mut().flatten();
        for mount in mounts.filter(|mount| lasting.contains(&mount.name)) {
            mount.read_only = Some(true);
        }
    }
}

/// A claim that does not exist is kept, since the release would wait for it too.
fn can_be_shared(namespace: &str, claim: &str, facts: &Facts) -> bool {
    let selection = Selection::named(resources::PERSISTENT_VOLUME_CLAIMS, namespace, claim);
    let is_shared = |mode: &Value| mode == "ReadWriteMany" || mode == "ReadOnlyMany";
    match facts.get(&selection).known() {
        Ok(Some(claim)) => {
            (claim.spec()["accessModes"].as_array().into_iter().flatten()).any(is_shared)
        }
        Ok(None) => true,
        Err(_) => false,
    }
}

/// The API server rejects an AppArmor annotation for a container that the pod lacks.
fn is_about_absent_container(annotation: &str, pod: &PodSpec) -> bool {
    let mut containers = pod
        .containers
        .iter()
        .chain(pod.init_containers.iter().flatten());
    annotation
        .strip_prefix("container.apparmor.security.beta.kubernetes.io/")
        .is_some_and(|name| containers.all(|container| container.name != name))
}

/// A map as Flink spells one: `key:value,key:value`.
fn pairs(text: &str) -> BTreeMap<String, String> {
    let bare = |word: &str| word.trim_matches([' ', '\'', '"']).to_owned();
    let entries = text.split(',').filter_map(|entry| entry.split_once(':'));
    entries
        .map(|(key, value)| (bare(key), bare(value)))
        .collect()
}

fn variable(name: &str, value: &str) -> EnvVar {
    EnvVar {
        name: name.to_owned(),
        value: Some(value.to_owned()),
        value_from: None,
    }
}

fn mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount {
        name: volume.to_owned(),
        mount_path: path.to_owned(),
        ..VolumeMount::default()
    }
}

fn empty(name: &str) -> Volume {
    Volume {
        name: name.to_owned(),
        empty_dir: Some(EmptyDirVolumeSource::default()),
        ..Volume::default()
    }
}
