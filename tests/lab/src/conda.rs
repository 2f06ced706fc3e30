//! Downloads one pinned package from conda-forge, checks it and unpacks it.
//!
//! This resolves no dependencies and runs nothing from a package.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use bzip2::read::MultiBzDecoder;
use rawzip::ZipArchive;
use ruzstd::decoding::StreamingDecoder;
use sha2::{Digest, Sha256};

use crate::api;

const CHANNEL: &str = "https://conda.anaconda.org/conda-forge/linux-64";

/// How long a download may go without a byte.
const STALL_LIMIT: Duration = Duration::from_secs(120);

/// One build of a package, for Linux on x86-64.
pub(crate) struct Package {
    pub name: &'static str,
    pub version: &'static str,
    /// The rest of the file's name: the build string, then `.conda` or `.tar.bz2`.
    pub build: &'static str,
    pub sha256: &'static str,
}

impl Package {
    /// Adds the package's files to `folder`.
    pub fn install(&self, folder: &Path) -> Result<()> {
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64")),
            "packages are pinned only for Linux on x86-64"
        );
        let url = format!("{CHANNEL}/{}", self.file_name());
        let archive =
            api::finish(download(url.clone())).with_context(|| format!("cannot download {url}"))?;
        self.unpack(&archive, folder)
    }

    fn file_name(&self) -> String {
        format!("{}-{}-{}", self.name, self.version, self.build)
    }

    /// Writes nothing unless the archive has the pinned checksum.
    fn unpack(&self, archive: &[u8], folder: &Path) -> Result<()> {
        let file_name = self.file_name();
        let sha256 = format!("{:x}", Sha256::digest(archive));
        ensure!(
            sha256 == self.sha256,
            "{file_name} has the SHA-256 {sha256}, and not the pinned {}",
            self.sha256
        );
        if file_name.ends_with(".conda") {
            tar::Archive::new(StreamingDecoder::new(contents_of(archive)?)?).unpack(folder)?;
        } else {
            tar::Archive::new(MultiBzDecoder::new(archive)).unpack(folder)?;
        }
        Ok(())
    }
}

/// A `.conda` file is an uncompressed zip, which holds the package's files in `pkg-*.tar.zst`.
fn contents_of(archive: &[u8]) -> Result<&[u8]> {
    let zip = ZipArchive::from_slice(archive)?;
    for entry in zip.entries() {
        let entry = entry?;
        if entry.file_path().as_ref().starts_with(b"pkg-") {
            let (start, end) = zip.get_entry(entry.wayfinder())?.compressed_data_range();
            return Ok(&archive[start as usize..end as usize]);
        }
    }
    bail!("the package holds no pkg-*.tar.zst")
}

async fn download(url: String) -> Result<Bytes> {
    // This fails only when a provider is installed already.
    #[expect(deprecated, reason = "ring is the provider that kube uses too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder()
        .read_timeout(STALL_LIMIT)
        .build()?;
    let response = client.get(url).send().await?.error_for_status()?;
    Ok(response.bytes().await?)
}

#[cfg(test)]
mod tests {
    use bzip2::Compression;
    use bzip2::write::BzEncoder;

    use super::*;

    fn archive_with_program(script: &str) -> Vec<u8> {
        let mut tar = tar::Builder::new(BzEncoder::new(Vec::new(), Compression::fast()));
        let mut header = tar::Header::new_gnu();
        header.set_size(script.len() as u64);
        header.set_mode(0o755);
        tar.append_data(&mut header, "bin/etcd", script.as_bytes())
            .unwrap();
        tar.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn only_the_archive_with_the_pinned_checksum_is_unpacked() {
        let pinned = archive_with_program("pinned");
        let package = Package {
            name: "etcd",
            version: "1.0",
            build: "0.tar.bz2",
            sha256: format!("{:x}", Sha256::digest(&pinned)).leak(),
        };
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("bin/etcd");

        let error = package
            .unpack(&archive_with_program("another"), folder.path())
            .unwrap_err();
        assert!(error.to_string().contains("not the pinned"), "{error}");
        assert!(!program.exists());

        package.unpack(&pinned, folder.path()).unwrap();
        assert_eq!(std::fs::read_to_string(program).unwrap(), "pinned");
    }
}
