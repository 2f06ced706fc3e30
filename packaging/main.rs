//! `cargo archive`: builds release archives, and writes the krew manifest that describes them.

mod archive;
mod krew;

use std::{
    env,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use sha2::{Digest, Sha256};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Builds release archives, and writes the krew manifest that describes them.
#[derive(Parser)]
#[command(name = "cargo archive", bin_name = "cargo archive")]
struct Options {
    /// Rust target to build for (repeatable) [default: this machine's; musl on Linux]
    #[arg(long, value_name = "TARGET")]
    target: Vec<String>,

    /// Pack a binary that is already built (repeatable)
    #[arg(long, value_name = "TARGET=FILE", value_parser = target_and_file)]
    binary: Vec<(String, PathBuf)>,

    /// Where the archives will be published
    #[arg(long, value_name = "URL", default_value = "https://releases.invalid")]
    base_url: String,

    /// Folder to write to
    #[arg(long, value_name = "DIR", default_value = "dist")]
    out: PathBuf,
}

fn main() -> Result<()> {
    let Options {
        mut target,
        binary: mut binaries,
        base_url,
        out,
    } = Options::parse();
    if target.is_empty() && binaries.is_empty() {
        target.push(host_target());
    }
    let mut manifest = krew::Manifest::from_template()?;
    for target in target {
        // An unknown target should fail before minutes are spent on it.
        manifest.platform(&target)?;
        let binary = build(&target)?;
        binaries.push((target, binary));
    }

    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;
    let write = |name: &str, bytes: &[u8]| {
        let path = out.join(name);
        println!("{}", path.display());
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
    };
    let mut checksums = String::new();
    for (target, binary) in binaries {
        let (platform, name) = (manifest.platform(&target)?, archive::name(&target));
        let bytes = archive::pack(&binary, &platform.bin)?;
        let sha256 = format!("{:x}", Sha256::digest(&bytes));
        write(&name, &bytes)?;
        writeln!(checksums, "{sha256}  {name}")?;
        manifest.add(krew::Platform {
            uri: format!("{}/{name}", base_url.trim_end_matches('/')),
            sha256,
            ..platform
        });
    }
    write("SHA256SUMS", checksums.as_bytes())?;
    // krew wants the file to be named after the plugin.
    write("streamops.yaml", manifest.into_yaml()?.as_bytes())
}

fn host_target() -> String {
    let system = match env::consts::OS {
        "macos" => "apple-darwin",
        "windows" => "pc-windows-msvc",
        // A musl binary is linked statically, so it runs whatever the system's C library is.
        _ => "unknown-linux-musl",
    };
    format!("{}-{system}", env::consts::ARCH)
}

fn build(target: &str) -> Result<PathBuf> {
    let cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args([
            "build",
            "--release",
            "--locked",
            "--package",
            env!("CARGO_PKG_NAME"),
            "--target",
            target,
        ])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(ROOT)
        .stderr(std::process::Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(
        cargo.status.success(),
        "the build failed; it needs `rustup target add {target}` and a C compiler for it"
    );
    let messages =
        serde_json::Deserializer::from_slice(&cargo.stdout).into_iter::<serde_json::Value>();
    let binary = messages
        .map_while(Result::ok)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from));
    binary.context("cargo named no binary")
}

fn target_and_file(text: &str) -> Result<(String, PathBuf)> {
    let (target, file) = text.split_once('=').context("expected TARGET=FILE")?;
    Ok((target.to_owned(), Path::new(file).to_owned()))
}
