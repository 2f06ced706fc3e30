//! Starts the node as an unprivileged user, in user, network, mount and PID namespaces of its own.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{HOME_VARIABLE, Image, KUBECONFIG_VARIABLE, image, programs};
use crate::process::{self, Scratch, Supervised, output, tail};
use crate::wait::poll;

/// When root starts the node, this user of the machine is root inside, and the pods' users follow
/// it.
const FIRST_UID: u32 = 100_000;
const START_LIMIT: Duration = Duration::from_secs(240);

/// Rights in the new user namespace come with the first program that starts after its users are
/// mapped.
const ONCE_MAPPED: &str = r#"until grep -q . /proc/self/gid_map; do sleep 0.05; done; exec "$@""#;

/// A running node. All its processes end when this is dropped, when our process ends, or when its
/// time is up.
pub struct Node {
    init: Supervised,
    // Last, so that it is removed after the processes have ended.
    home: Scratch,
}

/// Why this machine cannot run a node, if it cannot.
pub fn why_impossible() -> Option<String> {
    if !cfg!(target_os = "linux") {
        return Some("it needs Linux".into());
    }
    let mut words = user_namespace();
    if is_root() {
        words.push("--map-root-user".into());
    }
    let tried = output(
        Command::new(&words[0])
            .args(&words[1..])
            .args(["--net", "--mount", "true"]),
    );
    tried
        .err()
        .map(|error| format!("it needs user namespaces with a range of users: {error:#}"))
}

impl Node {
    /// Returns once pods can run.
    pub fn start(lifetime: Duration) -> Result<Self> {
        let home = Scratch::new()?;
        let folder = home.path().to_owned();
        programs::provide(&folder)?;
        let sandbox = Image::sandbox()?;
        fs::write(folder.join("init.sh"), include_str!("init.sh"))?;
        if is_root() {
            chown(&folder, Some(FIRST_UID), Some(FIRST_UID))?;
        }

        let words = user_namespace();
        let mut command = process::command(&words[0]);
        command
            .args(&words[1..])
            .args(["sh", "-c", ONCE_MAPPED, "sh"]);
        command.args([
            "unshare",
            "--net",
            "--mount",
            "--pid",
            "--uts",
            "--ipc",
            "--fork",
            "--kill-child",
        ]);
        command.args([
            "--mount-proc",
            "bash",
            "init.sh",
            &lifetime.as_secs().to_string(),
        ]);
        // No proxy setting or credential of the user's may reach the node.
        command
            .current_dir(&folder)
            .env_clear()
            .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
        let mut node = Self {
            init: Supervised::spawn_logged(&mut command, &folder.join("init.log"))?,
            home,
        };
        if is_root() {
            node.map_users()?;
        }
        node.wait_for("containerd.sock")?;
        image::import(&folder, &[sandbox])?;
        node.wait_for("ready")?;
        Ok(node)
    }

    /// Holds the log of each of its programs.
    pub fn folder(&self) -> &Path {
        self.home.path()
    }

    /// It works only in the node's network.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join("kubeconfig")
    }

    pub fn load(&self, images: &[Image]) -> Result<()> {
        image::import(self.folder(), images)
    }

    /// A command for [`Supervised::spawn`] that runs in the node's network, and is told where the
    /// node is.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = process::command("nsenter");
        command.args(&self.entry()[1..]).arg(program);
        command
            .env(KUBECONFIG_VARIABLE, self.kubeconfig())
            .env(HOME_VARIABLE, self.folder());
        command.env("KUBECONFIG", self.kubeconfig());
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().to_lowercase().ends_with("_proxy") {
                command.env_remove(name);
            }
        }
        command
    }

    /// The words that put a command into the node's network.
    pub fn entry(&self) -> Vec<String> {
        let rights = if is_root() {
            ""
        } else {
            "--user --preserve-credentials"
        };
        words(&format!(
            "nsenter --target {} --net {rights}",
            self.init.id()
        ))
    }

    pub fn is_running(&mut self) -> bool {
        self.init.exit_status().is_none()
    }

    fn map_users(&self) -> Result<()> {
        let process = PathBuf::from(format!("/proc/{}", self.init.id()));
        let ours = fs::read_link("/proc/self/ns/user")?;
        let has_left = || {
            fs::read_link(process.join("ns/user"))
                .ok()
                .filter(|theirs| *theirs != ours)
        };
        poll(Duration::from_secs(30), has_left).context("the node got no user namespace")?;
        for map in ["uid_map", "gid_map"] {
            fs::write(process.join(map), format!("0 {FIRST_UID} 65536\n"))
                .with_context(|| format!("writing {map}"))?;
        }
        Ok(())
    }

    fn wait_for(&mut self, file: &str) -> Result<()> {
        let file = self.folder().join(file);
        poll(START_LIMIT, || {
            (file.exists() || !self.is_running()).then_some(())
        });
        if !file.exists() {
            let logs = [
                "init",
                "containerd",
                "kube-apiserver",
                "kubelet",
                "kube-proxy",
                "dnsmasq",
            ];
            let logs = logs.map(|name| {
                format!(
                    "--- {name}\n{}",
                    tail(&self.folder().join(format!("{name}.log")), 6)
                )
            });
            bail!("the node did not start:\n{}", logs.join("\n"));
        }
        Ok(())
    }
}

/// The words that start a command in a new user namespace. Root gives up its rights first, and maps
/// the users from outside. Anyone else has `unshare` map the range that `/etc/subuid` grants.
fn user_namespace() -> Vec<String> {
    if is_root() {
        words(&format!(
            "setpriv --reuid {FIRST_UID} --regid {FIRST_UID} --clear-groups unshare --user"
        ))
    } else {
        words("unshare --map-root-user --map-auto")
    }
}

fn is_root() -> bool {
    fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0)
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(Into::into).collect()
}
