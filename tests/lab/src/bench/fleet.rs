//! Thousands of running Flink jobs with their ConfigMaps, copied from one that the stand-in
//! deployed.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::measure::{Programs, compare};
use crate::flink::{FlinkOperator, Release, manifests};
use crate::object::merged;
use crate::{Crds, Lab, Object, kind};

const ROUNDS: usize = 5;
pub(super) const JOBS_PER_NAMESPACE: usize = 50;
pub(super) const WRITERS: usize = 4;
/// Copies have names of the same length, which keeps the lengths inside serialized Java objects
/// right.
const MODEL: &str = "job-model";

pub(super) struct Fleet {
    lab: Lab,
    jobs: usize,
}

impl Fleet {
    pub fn start(jobs: usize) -> Result<Self> {
        let lab = Lab::try_start(Crds::NEWEST)?;
        eprintln!("Creating {jobs} jobs, with {}", lab.kubeconfig().display());
        Template::deploy(&lab).copy(&lab, 0..jobs, JOBS_PER_NAMESPACE)?;
        Ok(Self { lab, jobs })
    }

    pub fn measure(&self, programs: &Programs) -> Result<()> {
        let (lab, user) = (&self.lab, self.lab.admin());
        for verb in ["status", "check"] {
            let (plugin, mark) = (
                programs.plugin(user, &format!("{verb} -A")),
                lab.request_mark(),
            );
            plugin.time()?;
            let requests = lab.requests(&user.name, mark..lab.request_mark());
            let first_pages = requests
                .iter()
                .filter(|request| !request.uri.contains("continue="));
            let whole = |uri: &str| format!("{}{}", lab.server(), unpaged(uri));
            let lists: Vec<_> = first_pages.map(|request| whole(&request.uri)).collect();
            let mut runs = vec![programs.curl(lab, user, &lists), plugin];
            // kubectl takes many seconds, and once is enough to compare both with it.
            runs.extend(
                (verb == "status")
                    .then(|| programs.kubectl(user, "get flinkdeployments -A -o json")),
            );
            compare(&format!("{verb} of {} jobs", self.jobs), &runs, ROUNDS)?;
            println!("\nRequests: {}, for {} lists", requests.len(), lists.len());
        }
        Ok(())
    }
}

fn unpaged(uri: &str) -> String {
    let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
    let kept: Vec<_> = query
        .split('&')
        .filter(|pair| !pair.starts_with("limit="))
        .collect();
    format!("{path}?{}", kept.join("&"))
}

/// A running job's resource and ConfigMaps. The job itself is gone again.
pub struct Template {
    resource: Value,
    config_maps: Vec<Value>,
}

impl Template {
    pub fn deploy(lab: &Lab) -> Self {
        let namespace = lab.namespace();
        let (_kubelet, flink) = (
            namespace.kubelet(),
            namespace.run(FlinkOperator::new(Release::V1_15)),
        );
        let resource = flink.deploy(&manifests::application(
            MODEL,
            "registry.example.com/orders:1.4.2",
            "last-state",
        ));
        let config_maps = namespace.list(kind::CONFIG_MAP, &format!("app={MODEL}"));
        namespace.delete(kind::FLINK_DEPLOYMENT, MODEL);
        namespace.wait_until_gone(kind::FLINK_DEPLOYMENT, MODEL);
        Self {
            resource,
            config_maps,
        }
    }

    /// The same job, started a day ago.
    pub(super) fn aged(mut self) -> Self {
        let yesterday = jiff::Timestamp::now().as_millisecond() - 86_400_000;
        let job = &mut self.resource["status"]["jobStatus"];
        job["startTime"] = yesterday.to_string().into();
        job["updateTime"] = yesterday.to_string().into();
        self
    }

    /// Makes the jobs with these numbers, in namespaces called `team-N`.
    pub fn copy(
        &self,
        lab: &Lab,
        numbers: std::ops::Range<usize>,
        per_namespace: usize,
    ) -> Result<()> {
        let home = |number: usize| format!("team-{}", number / per_namespace);
        for number in numbers.clone().step_by(per_namespace) {
            lab.api().apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": home(number)}}))?;
        }
        let write = |writer: usize| {
            numbers
                .clone()
                .skip(writer)
                .step_by(WRITERS)
                .try_for_each(|number| {
                    let (api, name) = (lab.api().within(&home(number)), format!("job-{number:05}"));
                    let mut resource = self.renamed(&self.resource, &name, number);
                    let status = resource["status"].take();
                    api.create(&resource)?;
                    api.set_status(kind::FLINK_DEPLOYMENT, &name, &status)?;
                    self.config_maps
                        .iter()
                        .try_for_each(|map| api.create(&self.renamed(map, &name, number)).map(drop))
                })
        };
        std::thread::scope(|scope| {
            let writers: Vec<_> = (0..WRITERS)
                .map(|writer| scope.spawn(move || write(writer)))
                .collect();
            writers
                .into_iter()
                .try_for_each(|writer| writer.join().expect("a writer that does not panic"))
        })
    }

    fn renamed(&self, object: &Value, name: &str, number: usize) -> Value {
        let id = format!(
            "{:032x}",
            (number as u128 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)
        );
        let changes = [
            (MODEL, name),
            (self.resource.text("/status/jobStatus/jobId"), &id),
        ];
        let text = changes.iter().fold(object.to_string(), |text, (from, to)| {
            text.replace(from, to)
        });
        let identity = json!({"uid": null, "resourceVersion": null, "managedFields": null, "ownerReferences": null});
        let mut copy = merged(
            serde_json::from_str(&text).expect("still JSON"),
            json!({"metadata": identity}),
        );
        for value in copy
            .get_mut("data")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flat_map(|data| data.values_mut())
        {
            let Some(Ok(mut bytes)) = value.as_str().map(|text| BASE64_STANDARD.decode(text))
            else {
                continue;
            };
            for (from, to) in changes {
                while let Some(at) = bytes
                    .windows(from.len())
                    .position(|window| window == from.as_bytes())
                {
                    bytes[at..at + to.len()].copy_from_slice(to.as_bytes());
                }
            }
            *value = BASE64_STANDARD.encode(bytes).into();
        }
        copy
    }
}
