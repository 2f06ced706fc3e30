//! The life of one pod's container, as a local JVM.

use std::fs;
use std::net::{Ipv4Addr, SocketAddrV4, TcpStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::container::{IMAGE_HOME, Launch, POD_HOME};
use super::images::{Release, class_path};
use super::site::Site;
use crate::object::{merged, now};
use crate::process::Supervised;
use crate::{Context, Object, kind};

pub(super) const REST_PORT: u16 = 8081;
const BACK_OFF: Duration = Duration::from_secs(10);
const GRACE: Duration = Duration::from_secs(30);

enum State {
    Creating,
    NoImage,
    Running(Jvm),
    BackingOff { until: Instant },
    Ended,
}

struct Jvm {
    process: Supervised,
    started_at: String,
    ready: bool,
    asked_to_stop: Option<Instant>,
    /// The class-data archive that this JVM writes as it exits, and where that then belongs.
    archive: Option<(PathBuf, PathBuf)>,
}

pub(super) struct PodRun {
    /// Where the JVM listens.
    pub address: Ipv4Addr,
    /// What the pod's status says, since the API server refuses loopback endpoints.
    pub pod_ip: Ipv4Addr,
    state: State,
    restarts: u32,
    last_exit: Option<Value>,
}

impl PodRun {
    pub fn new(address: Ipv4Addr, pod_ip: Ipv4Addr) -> Self {
        Self {
            address,
            pod_ip,
            state: State::Creating,
            restarts: 0,
            last_exit: None,
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.state, State::Running(_))
    }

    /// Starts, probes, stops or restarts the JVM, whichever is due.
    pub fn advance(&mut self, cx: &Context, site: &Site, pod: &Value) -> Result<()> {
        let container = &pod["spec"]["containers"][0];
        match &mut self.state {
            State::Running(jvm) => {
                if let Some(status) = jvm.process.exit_status() {
                    let exit = jvm.ended(status.code());
                    self.after_exit(pod, exit);
                } else if pod.is_deleting() {
                    jvm.stop()?;
                } else if !jvm.ready {
                    let rest = SocketAddrV4::new(self.address, REST_PORT);
                    jvm.ready =
                        container["startupProbe"].is_null() || TcpStream::connect(rest).is_ok();
                }
            }
            State::NoImage | State::Ended => {}
            State::BackingOff { until } if Instant::now() < *until => {}
            _ if pod.is_deleting() => {}
            State::Creating | State::BackingOff { .. } => {
                match Release::of_image(container.text("/image")) {
                    Some(release) => self.start(cx, site, pod, release)?,
                    None => {
                        let image = container.text("/image");
                        let message = format!("Failed to pull image \"{image}\": not found");
                        cx.event(pod, "kubelet", "Warning", "Failed", &message)?;
                        self.state = State::NoImage;
                    }
                }
            }
        }
        Ok(())
    }

    fn after_exit(&mut self, pod: &Value, exit: Value) {
        self.last_exit = Some(exit);
        self.state = match pod.is_deleting() || pod["spec"]["restartPolicy"] == "Never" {
            true => State::Ended,
            false => State::BackingOff {
                until: Instant::now() + BACK_OFF * 2_u32.pow(self.restarts.min(5)),
            },
        };
    }

    fn start(&mut self, cx: &Context, site: &Site, pod: &Value, release: Release) -> Result<()> {
        let home = site.new_home(pod.name(), self.address)?;
        if !mount_config_maps(cx, pod, &home)? {
            return Ok(());
        }
        // A session cluster's image holds no job.
        if !pod["spec"]["containers"][0]["args"]
            .to_string()
            .contains("kubernetes-session")
        {
            fs::create_dir(home.join("usrlib"))?;
            fs::copy(
                site.images.job_jar(release),
                home.join("usrlib/counter.jar"),
            )?;
        }
        let launch = Launch::of(&pod["spec"]["containers"][0], self.address)?;
        let mut java = site.java(&home)?;
        java.envs(&launch.env)
            .env("FLINK_CONF_DIR", home.join("conf"))
            .env("FLINK_LIB_DIR", home.join("lib"));

        // The first JVM of its kind leaves an archive of parsed classes, which halves the start of
        // the others.
        let shared = site.images.archive(launch.role);
        let archive =
            (!shared.exists()).then(|| (shared.with_extension(pod.uid()), shared.clone()));
        match &archive {
            Some((draft, _)) => java.arg(format!("-XX:ArchiveClassesAtExit={}", draft.display())),
            None => java.arg(format!("-XX:SharedArchiveFile={}", shared.display())),
        };
        java.args([
            "-Xlog:cds=off",
            "-cp",
            &class_path(&site.images.lib())?,
            &launch.main_class,
        ])
        .args(&launch.args);
        let process =
            Supervised::spawn_logged(&mut java, &site.logs().join(format!("{}.log", pod.name())))?;
        self.restarts += u32::from(self.last_exit.is_some());
        self.state = State::Running(Jvm {
            process,
            started_at: now(),
            ready: false,
            asked_to_stop: None,
            archive,
        });
        Ok(())
    }

    pub fn status(&self, pod: &Value) -> Value {
        let container = &pod["spec"]["containers"][0];
        let (name, image) = (container.text("/name"), container.text("/image"));
        let waiting = |reason: &str, message: String| json!({"waiting": {"reason": reason, "message": message}});
        let last_exit = self
            .last_exit
            .as_ref()
            .map(|exit| json!({"terminated": exit}));
        let (phase, state) = match &self.state {
            State::Creating => (
                "Pending",
                json!({"waiting": {"reason": "ContainerCreating"}}),
            ),
            State::NoImage => (
                "Pending",
                waiting(
                    "ImagePullBackOff",
                    format!("Back-off pulling image \"{image}\""),
                ),
            ),
            State::Running(jvm) => ("Running", json!({"running": {"startedAt": jvm.started_at}})),
            State::BackingOff { .. } => {
                let message = format!(
                    "back-off restarting failed container={name} pod={}",
                    pod.name()
                );
                ("Running", waiting("CrashLoopBackOff", message))
            }
            State::Ended => {
                let clean = self
                    .last_exit
                    .as_ref()
                    .is_some_and(|exit| exit["exitCode"] == 0);
                (if clean { "Succeeded" } else { "Failed" }, json!(last_exit))
            }
        };
        let ready = matches!(&self.state, State::Running(jvm) if jvm.ready);
        let condition = |kind: &str, holds: bool| {
            let status = if holds { "True" } else { "False" };
            let unchanged = pod.condition(kind).filter(|old| old["status"] == status);
            let since = unchanged.map_or_else(now, |old| old.text("/lastTransitionTime").into());
            json!({"type": kind, "status": status, "lastTransitionTime": since})
        };
        let last_state = match last_exit {
            Some(exit) if !matches!(self.state, State::Ended) => exit,
            _ => json!({}),
        };
        merged(
            pod["status"].clone(),
            json!({
                "phase": phase, "podIP": self.pod_ip, "podIPs": [{"ip": self.pod_ip}],
                "conditions": [
                    condition("PodScheduled", true), condition("ContainersReady", ready), condition("Ready", ready),
                ],
                "containerStatuses": [{
                    "name": name, "image": image, "imageID": "", "ready": ready, "started": ready,
                    "restartCount": self.restarts, "state": state, "lastState": last_state,
                }],
            }),
        )
    }
}

impl Jvm {
    fn stop(&mut self) -> Result<()> {
        match self.asked_to_stop {
            None => {
                self.asked_to_stop = Some(Instant::now());
                self.process.signal("TERM")?;
            }
            // Writing the archive takes long on a busy machine, and is done only once.
            Some(since) if since.elapsed() > GRACE && self.archive.is_none() => self.process.kill(),
            Some(_) => {}
        }
        Ok(())
    }

    /// Keeps the archive if it was written to its end, and describes the exit. A signal leaves no
    /// code.
    fn ended(&mut self, code: Option<i32>) -> Value {
        if let Some((draft, shared)) = self.archive.take_if(|_| code.is_some()) {
            // Without it the next JVM is slower, and tries again.
            let _ = fs::rename(draft, shared);
        }
        let reason = if code == Some(0) {
            "Completed"
        } else {
            "Error"
        };
        json!({"exitCode": code.unwrap_or(137), "reason": reason, "startedAt": self.started_at, "finishedAt": now()})
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        self.process.kill();
        if let Some((draft, _)) = &self.archive {
            let _ = fs::remove_file(draft);
        }
    }
}

/// Writes out the ConfigMaps that the pod mounts. False while one of them does not exist.
fn mount_config_maps(cx: &Context, pod: &Value, home: &Path) -> Result<bool> {
    for mount in pod.items("/spec/containers/0/volumeMounts") {
        let volume = pod
            .items("/spec/volumes")
            .iter()
            .find(|volume| volume["name"] == mount["name"]);
        let Some(name) = volume.and_then(|volume| volume["configMap"]["name"].as_str()) else {
            continue;
        };
        let Some(config_map) = cx.api().get(kind::CONFIG_MAP, name)? else {
            return Ok(false);
        };
        let inside = Path::new(mount.text("/mountPath")).strip_prefix(IMAGE_HOME);
        let folder = home.join(inside.context("only mounts inside the Flink home are supported")?);
        fs::create_dir_all(&folder)?;
        for (file, text) in config_map["data"].as_object().into_iter().flatten() {
            let text = text.as_str().unwrap_or_default();
            fs::write(
                folder.join(file),
                text.replace(
                    &format!("{IMAGE_HOME}/usrlib"),
                    &format!("{POD_HOME}/usrlib"),
                ),
            )?;
        }
    }
    Ok(true)
}
