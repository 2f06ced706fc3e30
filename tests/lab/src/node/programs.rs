//! The programs of a node: Kubernetes from the lab's pins, and the container runtime from the
//! machine's distribution.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::process::output;
use crate::tools;

const KUBERNETES: [&str; 7] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kube-proxy",
    "kubelet",
    "kubectl",
];

/// The programs, then those of their libraries that a plain system lacks.
const PACKAGES: &str = "containerd runc containernetworking-plugins busybox-static nftables \
                        dnsmasq-base libnftables1 libnftnl11 libjansson4 libedit2 \
                        libnetfilter-conntrack3 libnfnetlink0 libdbus-1-3";

/// Puts every program under `home`, since the node's user may not be able to enter the cache.
pub(super) fn provide(home: &Path) -> Result<()> {
    fs::create_dir(home.join("bin"))?;
    for program in KUBERNETES {
        link_or_copy(
            &tools::find_or_install(program)?,
            &home.join("bin").join(program),
        )?;
    }
    link_or_copy(&packages()?, &home.join("packages"))
}

pub(super) fn busybox() -> Result<PathBuf> {
    let root = packages()?;
    let places = ["bin/busybox", "usr/bin/busybox"].map(|place| root.join(place));
    places
        .into_iter()
        .find(|file| file.exists())
        .context("the package busybox-static holds no busybox")
}

/// Unpacks the packages into the cache. Nothing is installed, so no service starts and no root is
/// needed.
fn packages() -> Result<PathBuf> {
    let cache = tools::cache()?;
    let root = cache.join(format!(
        "runtime-{:.12}",
        format!("{:x}", Sha256::digest(PACKAGES))
    ));
    fs::create_dir_all(&cache)?;
    let lock = File::create(cache.join("runtime.lock"))?;
    lock.lock()?;
    if root.exists() {
        return Ok(root);
    }
    eprintln!(
        "Unpacking containerd, runc and the node's network programs into {}",
        cache.display()
    );
    let work = tempfile::tempdir_in(&cache)?;
    for folder in ["lists/partial", "archives", "root"] {
        fs::create_dir_all(work.path().join(folder))?;
    }
    let apt = || {
        let mut apt = Command::new("apt-get");
        apt.arg("-qq").arg(format!(
            "-oDir::State::Lists={}",
            work.path().join("lists").display()
        ));
        apt.arg(format!("-oDir::Cache={}", work.path().display()))
            .current_dir(work.path().join("archives"));
        apt
    };
    output(apt().arg("update"))
        .context("the node takes its container runtime from Debian or Ubuntu")?;
    output(apt().arg("download").args(PACKAGES.split_whitespace()))?;
    for archive in fs::read_dir(work.path().join("archives"))? {
        let archive = archive?.path();
        if archive
            .extension()
            .is_some_and(|extension| extension == "deb")
        {
            output(
                Command::new("dpkg")
                    .arg("-x")
                    .arg(archive)
                    .arg(work.path().join("root")),
            )?;
        }
    }
    fs::rename(work.path().join("root"), &root)?;
    Ok(root)
}

/// Hard links save half a gigabyte of copying, but cannot cross file systems.
fn link_or_copy(from: &Path, to: &Path) -> Result<()> {
    let from = from.canonicalize()?;
    let copy = |flags: &str| output(Command::new("cp").arg(flags).arg(&from).arg(to));
    copy("-alT").or_else(|_| copy("-aT")).map(drop)
}
