//! Images in which a shell script stands in for Pravega, BookKeeper or RisingWave.
//!
//! Each script sits where the operator expects the real program, takes its arguments and answers
//! its probes.

use anyhow::Result;
use serde_json::json;

use super::{Files, Image, is_own, load, variable};
use crate::tools;

/// Ends the tag of an image whose container exits at once. Of RisingWave's nodes only meta does.
const CRASH: &str = "-crash";
/// The last line of that container's log, as the scripts spell it.
pub const CRASH_MESSAGE: &str = "cannot parse the configuration";

/// The repository of a stand-in's or a Go operator's image.
pub fn repository(name: &str) -> String {
    format!(
        "{}/{name}",
        variable("STREAMOPS_NODE_IMAGE_PREFIX")
            .as_deref()
            .unwrap_or("lab.invalid")
    )
}

pub fn load_pravega(tags: &[&str]) -> Result<()> {
    load_tags(
        "pravega",
        tags,
        "/opt/pravega/bin/pravega",
        include_str!("stand_ins/pravega.sh"),
        |files| {
            files.script("/usr/bin/curl", include_str!("stand_ins/curl.sh"));
            Ok(())
        },
    )
}

pub fn load_bookkeeper(tags: &[&str]) -> Result<()> {
    load_tags(
        "bookkeeper",
        tags,
        "/opt/bookkeeper/bin/bookkeeper",
        include_str!("stand_ins/bookkeeper.sh"),
        |_| Ok(()),
    )
}

pub fn load_risingwave(tags: &[&str]) -> Result<()> {
    load_tags(
        "risingwave",
        tags,
        "/risingwave/bin/risingwave",
        include_str!("stand_ins/risingwave.sh"),
        |files| {
            // Debian's BusyBox is built without it.
            files.program(&tools::on_path("flock")?, "/usr/bin/flock")
        },
    )
}

/// Any other cluster than the lab's own must already have the images.
fn load_tags(
    name: &str,
    tags: &[&str],
    path: &str,
    script: &str,
    add_tools: impl Fn(&mut Files) -> Result<()>,
) -> Result<()> {
    if !is_own() {
        return Ok(());
    }
    let mut images = Vec::new();
    for tag in tags {
        let mut files = Files::default();
        files.script(path, script);
        add_tools(&mut files)?;
        if tag.ends_with(CRASH) {
            files.script("/etc/crash", "");
        }
        images.push(image_of(
            &format!("{}:{tag}", repository(name)),
            path,
            files,
        )?);
    }
    load(&images)
}

/// BusyBox and these files, with this program as the entry point.
pub(super) fn image_of(name: &str, program: &str, files: Files) -> Result<Image> {
    let mut image = Image::on_busybox(name, &[files.into_layer()?])?;
    image.config["Entrypoint"] = json!([program]);
    image.config["Cmd"] = json!([]);
    Ok(image)
}
