//! Installs the programs that the lab runs, at pinned versions.

use std::env;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::process::{self, Supervised};

/// A conda-forge package: its name, its version, and the SHA-256 of its build for Linux on x86-64.
/// On other platforms the channel's index gives the build and its checksum.
struct Package(&'static str, &'static str, &'static str);

struct Tool {
    programs: &'static [&'static str],
    /// The programs' own package, then the libraries that they need.
    packages: &'static [Package],
}

const TOOLS: &[Tool] = &[
    Tool {
        programs: &["etcd"],
        packages: &[Package(
            "etcd",
            "3.4.16",
            "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
        )],
    },
    Tool {
        programs: &[
            "kube-apiserver",
            "kube-controller-manager",
            "kube-scheduler",
        ],
        packages: &[Package(
            "kubernetes-server",
            "1.34.3",
            "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
        )],
    },
    Tool {
        programs: &["kubelet", "kube-proxy"],
        packages: &[Package(
            "kubernetes-node",
            "1.34.3",
            "d1f62e267993e810823d9feecd9937b0295115d285a703e345630a9df4131c16",
        )],
    },
    Tool {
        programs: &["kubectl"],
        packages: &[Package(
            "kubernetes-client",
            "1.34.3",
            "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
        )],
    },
    Tool {
        programs: &["helm"],
        packages: &[Package(
            "kubernetes-helm",
            "4.2.0",
            "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
        )],
    },
    Tool {
        programs: &["weed"],
        packages: &[Package(
            "seaweedfs",
            "4.18",
            "9267bfd6eaa3b3c0fd8278f28cca98b8f63c8593b1ab02b309aad26043445288",
        )],
    },
    Tool {
        programs: &["actionlint"],
        packages: &[Package(
            "actionlint",
            "1.7.12",
            "1fff5ee0d83045ef90104ca83f52b4c44feb4ab2036fc7903fe9733f50721209",
        )],
    },
    Tool {
        programs: &["tmux"],
        packages: &[
            Package(
                "tmux",
                "3.6a",
                "2bd7203adb058e8fbf377d21700e438fee031b60fb5fbadb4756bc65a749dad0",
            ),
            Package(
                "libevent",
                "2.1.12",
                "2e14399d81fb348e9d231a82ca4d816bf855206923759b69ad006ba482764131",
            ),
            Package(
                "ncurses",
                "6.5",
                "3fde293232fa3fca98635e1167de6b7c7fda83caf24b9d6c91ec9eefb4f4d586",
            ),
        ],
    },
];

/// Every program that the lab can install.
pub fn installable() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().flat_map(|tool| tool.programs.iter().copied())
}

/// The path of a program: the pinned one, installed into the cache if need be, unless `KUBEBUILDER_ASSETS` names a
/// folder that has it. `PATH` is never searched, since tests compare with what exactly these versions do.
pub fn find_or_install(program: &str) -> Result<PathBuf> {
    let assets = env::var_os("KUBEBUILDER_ASSETS").filter(|folder| !folder.is_empty());
    if let Some(named) = assets
        .map(|folder| Path::new(&folder).join(program))
        .filter(|file| is_program(file))
    {
        return Ok(std::path::absolute(named)?);
    }
    let advice =
        || format!("cannot install {program}; name a folder that has it in KUBEBUILDER_ASSETS");
    let tool = TOOLS
        .iter()
        .find(|tool| tool.programs.contains(&program))
        .with_context(advice)?;
    let installed = tool
        .install(&cache()?)
        .with_context(advice)?
        .join("bin")
        .join(program);
    ensure!(
        is_program(&installed),
        "the package that is pinned for {program} does not hold it"
    );
    Ok(installed)
}

/// The path of one of the system's own programs, such as curl, which the lab does not pin.
pub fn on_path(program: &str) -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| is_program(file));
    Ok(std::path::absolute(
        found.with_context(|| format!("{program} is not on PATH"))?,
    )?)
}

fn is_program(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

/// Where downloads are kept: `STREAMOPS_LAB_CACHE`, or `streamops-lab` in the user's cache folder.
pub fn cache() -> Result<PathBuf> {
    let named = |variable: &str| {
        env::var_os(variable)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let usual = || {
        Some(
            named("XDG_CACHE_HOME")
                .or_else(|| Some(env::home_dir()?.join(".cache")))?
                .join("streamops-lab"),
        )
    };
    let cache = named("STREAMOPS_LAB_CACHE")
        .or_else(usual)
        .context("no home folder; set STREAMOPS_LAB_CACHE")?;
    Ok(std::path::absolute(cache)?)
}

impl Tool {
    /// Its folder appears whole or not at all, and only one process at a time installs.
    fn install(&self, cache: &Path) -> Result<PathBuf> {
        let pins: Vec<String> = self.packages.iter().map(Package::pin).collect();
        let identity = Sha256::digest(format!(
            "{} {} {pins:?}",
            env::consts::OS,
            env::consts::ARCH
        ));
        let folder = cache.join(format!(
            "{}-{:.12}",
            self.programs[0],
            format!("{identity:x}")
        ));
        if folder.exists() {
            return Ok(folder);
        }
        fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let lock = File::create(cache.join("install.lock"))?;
        lock.lock()?;
        if !folder.exists() {
            let partial = cache.join("partial");
            if partial.exists() {
                fs::remove_dir_all(&partial)?;
            }
            unpack(&pins, &partial, cache)?;
            fs::rename(&partial, &folder)?;
        }
        Ok(folder)
    }
}

impl Package {
    fn pin(&self) -> String {
        let Package(name, version, checksum) = self;
        match cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            true => format!("{name}={version}={checksum}"),
            false => format!("{name}={version}"),
        }
    }
}

/// The installer is a crate of its own, so that nobody who has the programs pays for compiling a conda client.
fn unpack(pins: &[String], folder: &Path, cache: &Path) -> Result<()> {
    use std::io::Write;
    // Past the test harness's capture: the first time, this is a wait of minutes.
    writeln!(
        std::io::stderr(),
        "The lab is installing a program into {}",
        cache.display()
    )?;
    let mut cargo = process::command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["run", "--quiet", "--locked", "--manifest-path"]);
    cargo.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("installer/Cargo.toml"));
    cargo
        .arg("--target-dir")
        .arg(cache.join("installer"))
        .arg("--")
        .arg(folder)
        .args(pins);
    let status = Supervised::spawn(cargo.stdout(std::io::stderr()))?.wait()?;
    ensure!(status.success(), "the installer failed");
    Ok(())
}
