//! Installs the programs that the lab runs, at pinned versions.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::conda::Package;

struct Tool {
    programs: &'static [&'static str],
    /// The programs' own package, then the libraries that they need.
    packages: &'static [Package],
}

const TOOLS: &[Tool] = &[
    Tool {
        programs: &["etcd"],
        packages: &[Package {
            name: "etcd",
            version: "3.4.16",
            build: "ha8f183a_0.tar.bz2",
            sha256: "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
        }],
    },
    Tool {
        programs: &[
            "kube-apiserver",
            "kube-controller-manager",
            "kube-scheduler",
        ],
        packages: &[Package {
            name: "kubernetes-server",
            version: "1.34.3",
            build: "h6950dcc_0.conda",
            sha256: "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
        }],
    },
    Tool {
        programs: &["kubelet", "kube-proxy"],
        packages: &[Package {
            name: "kubernetes-node",
            version: "1.34.3",
            build: "h6950dcc_0.conda",
            sha256: "d1f62e267993e810823d9feecd9937b0295115d285a703e345630a9df4131c16",
        }],
    },
    Tool {
        programs: &["kubectl"],
        packages: &[Package {
            name: "kubernetes-client",
            version: "1.34.3",
            build: "h6950dcc_0.conda",
            sha256: "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
        }],
    },
    Tool {
        programs: &["helm"],
        packages: &[Package {
            name: "kubernetes-helm",
            version: "4.2.0",
            build: "h519d9b9_0.conda",
            sha256: "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
        }],
    },
    Tool {
        programs: &["weed"],
        packages: &[Package {
            name: "seaweedfs",
            version: "4.18",
            build: "hfc2019e_0.conda",
            sha256: "9267bfd6eaa3b3c0fd8278f28cca98b8f63c8593b1ab02b309aad26043445288",
        }],
    },
    Tool {
        programs: &["actionlint"],
        packages: &[Package {
            name: "actionlint",
            version: "1.7.12",
            build: "h8bc977c_0.conda",
            sha256: "1fff5ee0d83045ef90104ca83f52b4c44feb4ab2036fc7903fe9733f50721209",
        }],
    },
    Tool {
        programs: &["tmux"],
        packages: &[
            Package {
                name: "tmux",
                version: "3.6a",
                build: "hb764a82_0.conda",
                sha256: "2bd7203adb058e8fbf377d21700e438fee031b60fb5fbadb4756bc65a749dad0",
            },
            Package {
                name: "libevent",
                version: "2.1.12",
                build: "hf998b51_1.conda",
                sha256: "2e14399d81fb348e9d231a82ca4d816bf855206923759b69ad006ba482764131",
            },
            Package {
                name: "ncurses",
                version: "6.5",
                build: "h2d0b736_3.conda",
                sha256: "3fde293232fa3fca98635e1167de6b7c7fda83caf24b9d6c91ec9eefb4f4d586",
            },
        ],
    },
];

/// Every program that the lab can install.
pub fn installable() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().flat_map(|tool| tool.programs.iter().copied())
}

/// The path of a program: the pinned one, installed into the cache if need be, unless
/// `KUBEBUILDER_ASSETS` names a folder that has it. `PATH` is never searched, since tests compare
/// with what exactly these versions do.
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
    /// Returns the tool's folder in the cache. The folder appears whole or not at all, and only one
    /// process at a time installs.
    fn install(&self, cache: &Path) -> Result<PathBuf> {
        let folder = cache.join(self.folder_name());
        if folder.exists() {
            return Ok(folder);
        }
        fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let lock = File::create(cache.join("install.lock"))?;
        lock.lock()?;
        if folder.exists() {
            return Ok(folder);
        }
        let partial = cache.join("partial");
        if partial.exists() {
            fs::remove_dir_all(&partial)?;
        }
        for package in self.packages {
            // The test harness would capture `eprintln!`, and leave the wait unexplained.
            writeln!(
                io::stderr(),
                "Installing {} {} from conda-forge into {}",
                package.name,
                package.version,
                cache.display()
            )?;
            package.install(&partial)?;
        }
        fs::rename(&partial, &folder)?;
        Ok(folder)
    }

    /// The name changes with the pins, so checkouts with different pins can share a cache.
    fn folder_name(&self) -> String {
        let pins: Vec<String> = self
            .packages
            .iter()
            .map(|package| format!("{}={}={}", package.name, package.version, package.sha256))
            .collect();
        let identity = format!("{} {} {pins:?}", env::consts::OS, env::consts::ARCH);
        let digest = format!("{:x}", Sha256::digest(identity));
        format!("{}-{digest:.12}", self.programs[0])
    }
}
