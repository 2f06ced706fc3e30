//! What stands in for container images: Flink's own jars from PyPI, and the counter job compiled
//! against them.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::process::output;

const COUNTER_SOURCE: &str = include_str!("Counter.java");
const ORDERS_SOURCE: &str = include_str!("Orders.java");
/// Flink's scripts read the configuration through this jar, which comes with the libraries.
const SCRIPT_HELPER: &str = "bash-java-utils.jar";

/// The Flink releases that the lab can install.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlinkVersion {
    V1_17,
    V1_20,
    V2_2,
}

impl FlinkVersion {
    fn package_version(self) -> &'static str {
        match self {
            Self::V1_17 => "1.17.2",
            Self::V1_20 => "1.20.5",
            Self::V2_2 => "2.2.1",
        }
    }

    /// As `spec.flinkVersion` spells it.
    pub fn in_spec(self) -> String {
        format!("v{self}").replace('.', "_")
    }
}

impl fmt::Display for FlinkVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(
            self.package_version()
                .rsplit_once('.')
                .map_or("", |(minor, _)| minor),
        )
    }
}

impl FromStr for FlinkVersion {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = [Self::V1_17, Self::V1_20, Self::V2_2]
            .into_iter()
            .find(|version| version.to_string() == text);
        known.with_context(|| format!("the lab has Flink 1.17, 1.20 and 2.2, not {text:?}"))
    }
}

/// The releases of the counter job; `Counter.java` describes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    V1,
    V2,
    Wider,
    Broken,
    Restarts,
    Short,
}

impl Release {
    pub const ALL: [Self; 6] = [
        Self::V1,
        Self::V2,
        Self::Wider,
        Self::Broken,
        Self::Restarts,
        Self::Short,
    ];

    pub fn tag(self) -> &'static str {
        match self {
            Self::V1 => "v1",
            Self::V2 => "v2",
            Self::Wider => "wider",
            Self::Broken => "broken",
            Self::Restarts => "restarts",
            Self::Short => "short",
        }
    }

    pub fn image(self) -> String {
        format!("counter:{}", self.tag())
    }

    /// `None` is an image that cannot be pulled.
    pub fn of_image(image: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|release| release.image() == image)
    }
}

/// One Flink release with the counter's jars, in the lab's cache.
#[derive(Debug, Clone)]
pub struct Images {
    version: FlinkVersion,
    home: PathBuf,
    jobs: PathBuf,
}

impl Images {
    /// Installs what the cache lacks. Needs `python3` with pip, and a JDK of 17 or later.
    pub fn install(cache: &Path, version: FlinkVersion) -> Result<Self> {
        let home = cache.join(format!("flink-{}", version.package_version()));
        fs::create_dir_all(&home)?;
        let lock = fs::File::create(home.join("lock"))?;
        lock.lock()?;
        let source_hash = format!(
            "{:x}",
            Sha256::digest([COUNTER_SOURCE, ORDERS_SOURCE].concat())
        );
        let images = Self {
            jobs: home.join(format!("counter-{}", &source_hash[..12])),
            home,
            version,
        };
        if [images.lib(), images.other_jars(), images.script_helper()]
            .iter()
            .any(|part| !part.exists())
        {
            images.download()?;
        }
        if !images.jobs.exists() {
            images.compile()?;
        }
        Ok(images)
    }

    pub fn lib(&self) -> PathBuf {
        self.home.join("lib")
    }

    /// The rest of Flink's `lib`: its table and Scala jars, which would only slow every start down.
    pub fn other_jars(&self) -> PathBuf {
        self.home.join("other-jars")
    }

    /// The one of those that has the compiler which a rehearsal needs.
    pub fn table_runtime(&self) -> PathBuf {
        let version = self.version.package_version();
        self.other_jars()
            .join(format!("flink-table-runtime-{version}.jar"))
    }

    /// The directory that holds each release's jar as `<tag>.jar`.
    pub fn jobs(&self) -> &Path {
        &self.jobs
    }

    pub fn job_jar(&self, release: Release) -> PathBuf {
        self.jobs.join(format!("{}.jar", release.tag()))
    }

    /// Where the class-data archive of one kind of JVM is kept.
    pub fn archive(&self, role: &str) -> PathBuf {
        self.home.join(format!("{role}.jsa"))
    }

    /// A directory with Flink's own `bin` and `conf`, which only a real container needs.
    pub fn scripts(&self) -> Result<PathBuf> {
        let scripts = self.home.join("scripts");
        if !scripts.exists() {
            // Nothing of the wheel is run, so any will do. Naming one spares a build where this
            // Python has none.
            let any_wheel = [
                "--only-binary=:all:",
                "--python-version=3.11",
                "--no-compile",
            ];
            let work = self.pip_install("apache-flink", &any_wheel)?;
            let draft = work.path().join("scripts");
            fs::create_dir(&draft)?;
            for part in ["bin", "conf"] {
                fs::rename(work.path().join("pyflink").join(part), draft.join(part))?;
            }
            fs::copy(self.script_helper(), draft.join("bin").join(SCRIPT_HELPER))?;
            fs::rename(draft, &scripts)?;
        }
        Ok(scripts)
    }

    fn script_helper(&self) -> PathBuf {
        self.home.join(SCRIPT_HELPER)
    }

    fn pip_install(&self, package: &str, flags: &[&str]) -> Result<TempDir> {
        let package = format!("{package}=={}", self.version.package_version());
        eprintln!("installing {package} with pip");
        let work = tempfile::tempdir_in(&self.home)?;
        let pip = [
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--no-cache-dir",
            &package,
            "--target",
        ];
        output(
            Command::new("python3")
                .args(pip)
                .arg(work.path())
                .args(flags),
        )?;
        Ok(work)
    }

    fn download(&self) -> Result<()> {
        let work = self.pip_install("apache-flink-libraries", &[])?;
        fs::rename(
            work.path().join("pyflink/bin").join(SCRIPT_HELPER),
            self.script_helper(),
        )?;
        let (lib, others) = (work.path().join("pyflink/lib"), work.path().join("others"));
        fs::create_dir(&others)?;
        for jar in fs::read_dir(&lib)? {
            let name = jar?.file_name();
            let is_essential = |start| name.to_string_lossy().starts_with(start);
            if !["flink-dist", "log4j"].into_iter().any(is_essential) {
                fs::rename(lib.join(&name), others.join(&name))?;
            }
        }
        for (from, to) in [(lib, self.lib()), (others, self.other_jars())] {
            if !to.exists() {
                fs::rename(from, to)?;
            }
        }
        Ok(())
    }

    fn compile(&self) -> Result<()> {
        let work = tempfile::tempdir_in(&self.home)?;
        let (classes, jars) = (work.path().join("classes"), work.path().join("jars"));
        fs::create_dir(&jars)?;
        let sources = [
            ("Counter.java", COUNTER_SOURCE),
            ("Orders.java", ORDERS_SOURCE),
        ];
        for (name, text) in sources {
            fs::write(work.path().join(name), text)?;
        }
        let flink = [class_path(&self.lib())?, class_path(&self.other_jars())?].join(":");
        output(
            Command::new("javac")
                .args(["-proc:none", "-nowarn", "-cp", &flink, "-d"])
                .arg(&classes)
                .args(sources.map(|(name, _)| work.path().join(name))),
        )?;
        for release in Release::ALL {
            fs::write(classes.join("release"), release.tag())?;
            let jar = jars.join(format!("{}.jar", release.tag()));
            output(
                Command::new("jar")
                    .arg("cfe")
                    .arg(jar)
                    .args(["Counter", "."])
                    .current_dir(&classes),
            )?;
        }
        Ok(fs::rename(jars, &self.jobs)?)
    }
}

/// The jars of a directory, in the order of their names.
pub(crate) fn class_path(directory: &Path) -> Result<String> {
    let mut jars = Vec::new();
    for entry in
        fs::read_dir(directory).with_context(|| format!("reading {}", directory.display()))?
    {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "jar") {
            jars.push(path.display().to_string());
        }
    }
    ensure!(!jars.is_empty(), "{} holds no jar", directory.display());
    jars.sort();
    Ok(jars.join(":"))
}
