//! Container images, assembled from files of this machine, since the node can pull none.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

use super::programs;
use crate::process::output;
use crate::tools;

/// BusyBox alone. It is also every pod's sandbox.
pub(super) const BOX: &str = "lab.invalid/box:1";

pub struct Image {
    /// With its tag, under `lab.invalid/`.
    pub name: String,
    pub layers: Vec<Layer>,
    /// As OCI spells it: `Entrypoint`, `Cmd`, `Env`, `WorkingDir`.
    pub config: Value,
}

/// An archive of files in the lab's cache. Images that share a layer pay for it once.
#[derive(Clone)]
pub struct Layer {
    archive: PathBuf,
    digest: String,
}

/// What a layer will hold. Paths in the image are absolute.
#[derive(Default)]
pub struct Files(Vec<(PathBuf, Content)>);

enum Content {
    Copy(PathBuf),
    Script(String),
    Link(PathBuf),
    /// Anyone may write to it.
    Folder,
}

impl Image {
    /// BusyBox with these layers on top. Its command only sleeps.
    pub fn on_busybox(name: &str, layers: &[Layer]) -> Result<Self> {
        let config = json!({"Env": ["PATH=/usr/bin:/bin"], "Cmd": ["sleep", "99999999"]});
        Ok(Self {
            name: name.into(),
            layers: [&[busybox()?], layers].concat(),
            config,
        })
    }

    pub(super) fn sandbox() -> Result<Self> {
        Self::on_busybox(BOX, &[])
    }
}

impl Files {
    /// Copies a file, or a folder with all in it. Links are followed, and left out if they lead
    /// nowhere.
    pub fn copy(&mut self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        if !from.is_dir() {
            ensure!(from.exists(), "{} does not exist", from.display());
            self.0
                .push((to.as_ref().into(), Content::Copy(from.into())));
            return Ok(());
        }
        let children = fs::read_dir(from)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<Result<BTreeSet<_>>>()?;
        for child in children.iter().filter(|child| from.join(child).exists()) {
            self.copy(&from.join(child), to.as_ref().join(child))?;
        }
        Ok(())
    }

    /// Copies a program, and the shared libraries that it needs.
    pub fn program(&mut self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        self.copy(from, to)?;
        self.libraries_of(from)
    }

    /// Copies the system's libraries that a program or library needs, each to the place that it has
    /// here.
    pub fn libraries_of(&mut self, file: &Path) -> Result<()> {
        // For a static program ldd fails, and lists nothing.
        let listing = Command::new("ldd")
            .arg(file)
            .output()
            .context("cannot run ldd")?
            .stdout;
        let listing = String::from_utf8_lossy(&listing);
        // A path that climbs is relative to the file itself, and so is not the system's.
        let paths = listing
            .split_whitespace()
            .filter(|word| word.starts_with('/') && !word.contains("/../"));
        for library in paths.map(Path::new) {
            let is_known = |(path, content): &(PathBuf, Content)| {
                path == library || matches!(content, Content::Copy(from) if from == library)
            };
            if !self.0.iter().any(is_known) {
                self.copy(library, library)?;
            }
        }
        Ok(())
    }

    /// An executable file with this text.
    pub fn script(&mut self, path: &str, text: &str) {
        self.0.push((path.into(), Content::Script(text.into())));
    }

    pub fn link(&mut self, path: &str, target: &str) {
        self.0.push((path.into(), Content::Link(target.into())));
    }

    pub fn writable_folder(&mut self, path: &str) {
        self.0.push((path.into(), Content::Folder));
    }

    /// Packs them, unless the cache has a layer of the same files.
    pub fn into_layer(self) -> Result<Layer> {
        let folder = tools::cache()?.join("layers");
        fs::create_dir_all(&folder)?;
        let archive = folder.join(format!("{}.tar", self.identity()?));
        let digest_file = archive.with_extension("sha256");
        if !digest_file.exists() {
            let draft = tempfile::NamedTempFile::new_in(&folder)?;
            self.pack(BufWriter::new(draft.as_file()))?;
            // In an unoptimized build our own SHA-256 takes many times as long.
            let sum = output(Command::new("sha256sum").arg(draft.path()))?;
            draft.persist(&archive)?;
            fs::write(&digest_file, sum.split(' ').next().unwrap_or_default())?;
        }
        Ok(Layer {
            digest: fs::read_to_string(digest_file)?,
            archive,
        })
    }

    fn identity(&self) -> Result<String> {
        let mut hash = Sha256::new();
        for (path, content) in &self.0 {
            let about = match content {
                Content::Copy(from) => {
                    format!(
                        "{from:?} {} {:?}",
                        from.metadata()?.len(),
                        from.metadata()?.modified()?
                    )
                }
                Content::Script(text) => text.clone(),
                Content::Link(target) => format!("link {target:?}"),
                Content::Folder => "folder".into(),
            };
            hash.update(format!("{path:?} {about}\n"));
        }
        Ok(format!("{:.16}", format!("{:x}", hash.finalize())))
    }

    fn pack(&self, out: impl Write) -> Result<()> {
        let mut archive = Builder::new(out);
        for (path, content) in &self.0 {
            let path = path.strip_prefix("/")?;
            match content {
                Content::Copy(from) => {
                    let about = from.metadata()?;
                    let mode = if about.permissions().mode() & 0o100 == 0 {
                        0o644
                    } else {
                        0o755
                    };
                    archive.append_data(
                        &mut header(EntryType::Regular, mode, about.len()),
                        path,
                        File::open(from)?,
                    )?;
                }
                Content::Script(text) => {
                    let mut header = header(EntryType::Regular, 0o755, text.len() as u64);
                    archive.append_data(&mut header, path, text.as_bytes())?;
                }
                Content::Link(target) => {
                    archive.append_link(&mut header(EntryType::Symlink, 0o777, 0), path, target)?
                }
                Content::Folder => {
                    archive.append_data(
                        &mut header(EntryType::Directory, 0o1777, 0),
                        path,
                        std::io::empty(),
                    )?;
                }
            }
        }
        Ok(archive.into_inner()?.flush()?)
    }
}

fn busybox() -> Result<Layer> {
    let program = programs::busybox()?;
    let mut files = Files::default();
    files.copy(&program, "/bin/busybox")?;
    for applet in output(Command::new(&program).arg("--list"))?
        .lines()
        .filter(|applet| *applet != "busybox")
    {
        files.link(&format!("/bin/{applet}"), "busybox");
    }
    files.link("/usr/bin/env", "/bin/busybox");
    files.script("/etc/passwd", "root:x:0:0::/tmp:/bin/sh\n");
    files.writable_folder("/tmp");
    files.into_layer()
}

/// Streams the images to the node's containerd, in the format of `docker save`.
pub(super) fn import(home: &Path, images: &[Image]) -> Result<()> {
    let mut ctr = Command::new(home.join("packages/usr/bin/ctr"));
    ctr.arg("--address")
        .arg(home.join("containerd.sock"))
        .args(["--namespace", "k8s.io", "images", "import", "-"]);
    let mut ctr = ctr
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    let sent = save(images, ctr.stdin.take().context("ctr has no input")?);
    let ended = ctr.wait_with_output()?;
    ensure!(
        ended.status.success(),
        "cannot import images: {}",
        String::from_utf8_lossy(&ended.stderr)
    );
    sent
}

fn save(images: &[Image], out: impl Write) -> Result<()> {
    let mut archive = Builder::new(out);
    let mut add = |name: &str, size: u64, content: &mut dyn Read| {
        archive.append_data(&mut header(EntryType::Regular, 0o644, size), name, content)
    };
    let (mut manifest, mut sent) = (Vec::new(), BTreeSet::new());
    for (number, image) in images.iter().enumerate() {
        for layer in image
            .layers
            .iter()
            .filter(|layer| sent.insert(&layer.digest))
        {
            add(
                &layer.digest,
                layer.archive.metadata()?.len(),
                &mut File::open(&layer.archive)?,
            )?;
        }
        let layers: Vec<_> = image.layers.iter().map(|layer| &layer.digest).collect();
        let digests: Vec<_> = layers
            .iter()
            .map(|digest| format!("sha256:{digest}"))
            .collect();
        let architecture = if cfg!(target_arch = "aarch64") {
            "arm64"
        } else {
            "amd64"
        };
        // Images that differ only in name would share an ID, and the kubelet would report either
        // name for both.
        let config = json!({
            "architecture": architecture, "os": "linux", "config": image.config, "author": image.name,
            "rootfs": {"type": "layers", "diff_ids": digests},
        });
        let (name, config) = (format!("{number}.json"), config.to_string());
        add(&name, config.len() as u64, &mut config.as_bytes())?;
        manifest.push(json!({"Config": name, "RepoTags": [image.name], "Layers": layers}));
    }
    let manifest = json!(manifest).to_string();
    add(
        "manifest.json",
        manifest.len() as u64,
        &mut manifest.as_bytes(),
    )?;
    Ok(archive.finish()?)
}

fn header(kind: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
