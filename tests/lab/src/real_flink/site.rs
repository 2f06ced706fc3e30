//! What the JVMs of one namespace share: a volume, a private range of loopback addresses, and names
//! for them.

use std::collections::HashMap;
use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::images::Images;
use super::jvm;
use crate::Namespace;
use crate::process::{self, lock};

#[derive(Clone)]
pub struct Site {
    pub(super) images: Images,
    folder: PathBuf,
    kubeconfig: PathBuf,
    /// `127.x.y.0`, so that every pod can use Flink's usual ports.
    subnet: Ipv4Addr,
    names: Arc<Mutex<Names>>,
}

#[derive(Default)]
struct Names {
    services: Vec<(String, Ipv4Addr)>,
    /// Each working directory has a hosts file of its own.
    homes: HashMap<PathBuf, Ipv4Addr>,
}

impl Site {
    pub fn new(namespace: &Namespace, images: Images) -> Result<Self> {
        let [x, y, ..] = process::random().to_le_bytes();
        // The lab's own user, so that the request log holds only what the plugin asked.
        let kubeconfig = namespace
            .lab()
            .folder()
            .join(format!("{}.kubeconfig", crate::credentials::LAB_USER));
        let subnet = Ipv4Addr::new(127, x.clamp(1, 254), y, 0);
        let site = Self {
            images,
            folder: namespace.folder(),
            kubeconfig,
            subnet,
            names: Arc::default(),
        };
        fs::create_dir_all(site.volume())?;
        fs::create_dir_all(site.logs())?;
        Ok(site)
    }

    /// Every pod has this as `flink-data` in its working directory.
    pub fn volume(&self) -> PathBuf {
        self.folder.join("flink-data")
    }

    /// One file for each JVM.
    pub fn logs(&self) -> PathBuf {
        self.folder.join("logs")
    }

    /// Number 0 is an address at which nothing listens.
    pub(super) fn address(&self, number: u8) -> Ipv4Addr {
        Ipv4Addr::from(u32::from(self.subnet) + u32::from(number))
    }

    /// Makes a working directory that looks like the inside of a pod with this address.
    pub(super) fn new_home(&self, name: &str, address: Ipv4Addr) -> Result<PathBuf> {
        let home = self.folder.join("pods").join(name);
        if home.exists() {
            fs::remove_dir_all(&home)?;
        }
        fs::create_dir_all(home.join("lib"))?;
        std::os::unix::fs::symlink(self.volume(), home.join("flink-data"))?;
        let mut names = lock(&self.names);
        write_hosts(&home, address, &names.services)?;
        names.homes.insert(home.clone(), address);
        Ok(home)
    }

    pub(super) fn java(&self, home: &Path) -> Result<Command> {
        Ok(jvm::java(home, &self.kubeconfig)?)
    }

    /// Replaces the names that the JVMs can resolve.
    pub(super) fn publish_names(&self, services: Vec<(String, Ipv4Addr)>) -> Result<()> {
        let mut names = lock(&self.names);
        if names.services != services {
            names
                .homes
                .iter()
                .try_for_each(|(home, address)| write_hosts(home, *address, &services))?;
            names.services = services;
        }
        Ok(())
    }
}

/// `localhost` is the pod itself: a JobManager reaches its own blob server by that name.
fn write_hosts(home: &Path, own: Ipv4Addr, services: &[(String, Ipv4Addr)]) -> Result<()> {
    let machine = fs::read_to_string("/proc/sys/kernel/hostname")?;
    let lines: String = services
        .iter()
        .map(|(name, address)| format!("{address} {name}\n"))
        .collect();
    let draft = home.join("hosts.new");
    fs::write(
        &draft,
        format!("{own} localhost {}\n{lines}", machine.trim()),
    )?;
    Ok(fs::rename(draft, home.join("hosts"))?)
}
