//! Unpacks conda-forge packages for this machine into a folder: `FOLDER NAME=VERSION[=SHA256]...`.
//!
//! It resolves no dependencies and runs nothing from a package. Each archive must have the checksum that the channel's
//! index gives, and where a checksum is named, only that build will do.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rattler_conda_types::{Channel, ChannelConfig, PackageName, RepoDataRecord, Subdir};
use rattler_repodata_gateway::Gateway;
use reqwest_middleware::ClientWithMiddleware;

const USAGE: &str = "usage: FOLDER NAME=VERSION[=SHA256]...";

#[tokio::main]
async fn main() -> Result<()> {
    #[expect(deprecated, reason = "the other provider needs far longer to compile")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut args = std::env::args().skip(1);
    let folder = PathBuf::from(args.next().context(USAGE)?);
    let client = ClientWithMiddleware::from(reqwest::Client::builder().build()?);
    let gateway = Gateway::builder()
        .with_client(client.clone())
        .with_cache_dir(folder.with_file_name("index"))
        .finish();
    for package in args {
        let record = find(&gateway, &package, &folder).await?;
        eprintln!(
            "Installing {} {} from conda-forge",
            record.package_record.name.as_source(),
            record.package_record.version
        );
        let expected = record
            .package_record
            .sha256
            .with_context(|| format!("{package} has no checksum"))?;
        let unpacked = rattler_package_streaming::reqwest::tokio::extract(
            client.clone(),
            record.url,
            &folder,
            Some(expected),
            None,
        )
        .await
        .with_context(|| format!("cannot download {package}"))?;
        ensure!(
            unpacked.sha256 == expected,
            "{package} does not have the checksum that it should"
        );
    }
    Ok(())
}

/// The newest build that fits.
async fn find(gateway: &Gateway, package: &str, folder: &Path) -> Result<RepoDataRecord> {
    let mut parts = package.split('=');
    let (name, version) = parts.next().zip(parts.next()).context(USAGE)?;
    let checksum = parts.next().map(hex::decode).transpose()?;
    let platform = Subdir::current().context("conda-forge has no packages for this platform")?;
    let channel = Channel::from_name(
        "conda-forge",
        &ChannelConfig::default_with_root_dir(folder.into()),
    );
    let index = gateway
        .query([channel], [platform], [PackageName::try_from(name)?])
        .await;
    let index = index.context("cannot read conda-forge's index")?;
    let fits = |record: &&RepoDataRecord| {
        let record = &record.package_record;
        record.version.as_str() == version
            && checksum
                .as_ref()
                .is_none_or(|wanted| record.sha256.is_some_and(|actual| actual[..] == wanted[..]))
    };
    let builds = index
        .repodata
        .iter()
        .flat_map(|records| records.iter())
        .filter(fits);
    let newest = builds.max_by_key(|record| record.package_record.build_number);
    newest
        .cloned()
        .with_context(|| format!("conda-forge has no {package} for {platform}"))
}
