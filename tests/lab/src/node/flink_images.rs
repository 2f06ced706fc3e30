//! The counter job's images, laid out like Flink's official one: a JDK, bash, and Flink's own jars
//! and scripts.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::{Files, Image, Layer};
use crate::real_flink::{FlinkVersion, Images, Release, jvm_flags};
use crate::tools;

pub(super) const COUNTER: &str = "lab.invalid/counter";
pub const FLINK: FlinkVersion = FlinkVersion::V1_20;

/// The tag of the image whose container exits before Java starts.
pub const CRASH: &str = "crash";
/// The last line of that container's log.
pub const CRASH_MESSAGE: &str = "cannot read the licence file";

/// The tag of the image that has all of Flink's table jars.
pub const SQL: &str = "sql";

/// Standalone mode passes the name of a role, and native mode a whole command.
const ENTRY_POINT: &str = r#"#!/bin/bash
case $1 in
  standalone-job | jobmanager | taskmanager) exec "/opt/flink/bin/$1.sh" start-foreground "${@:2}" ;;
  *) exec "$@" ;;
esac
"#;

/// One image for each release of the counter. The first call needs pip, and so cannot be made in
/// the node's network.
pub fn counters() -> Result<Vec<Image>> {
    let flink = Images::install(&tools::cache()?, FLINK)?;
    let mut files = Files::default();
    files.copy(&flink.lib(), "/opt/flink/lib")?;
    files.copy(
        &flink.table_runtime(),
        "/opt/flink/lib/flink-table-runtime.jar",
    )?;
    files.copy(&flink.scripts()?, "/opt/flink")?;
    files.writable_folder("/opt/flink/log");
    files.script("/docker-entrypoint.sh", ENTRY_POINT);
    let base = [java()?, files.into_layer()?];

    let image = |tag: &str, files: Files| -> Result<Image> {
        let layers = [&base[..], &[files.into_layer()?]].concat();
        let config = json!({
            "Env": ["PATH=/opt/flink/bin:/usr/bin:/bin", "FLINK_HOME=/opt/flink"],
            "Entrypoint": ["/docker-entrypoint.sh"], "WorkingDir": "/opt/flink",
        });
        Ok(Image {
            config,
            ..Image::on_busybox(&format!("{COUNTER}:{tag}"), &layers)?
        })
    };
    let mut images = Vec::new();
    for release in Release::ALL {
        let mut files = Files::default();
        files.copy(&flink.job_jar(release), "/opt/flink/usrlib/counter.jar")?;
        images.push(image(release.tag(), files)?);
    }
    let mut files = Files::default();
    files.script(
        "/docker-entrypoint.sh",
        &format!("#!/bin/sh\necho '{CRASH_MESSAGE}' >&2\nexit 1\n"),
    );
    images.push(image(CRASH, files)?);
    let mut files = Files::default();
    files.copy(&flink.job_jar(Release::V1), "/opt/flink/usrlib/counter.jar")?;
    files.copy(&flink.other_jars(), "/opt/flink/lib/table")?;
    images.push(image(SQL, files)?);
    Ok(images)
}

/// This machine's JDK and bash. Its `java` starts with the flags that all JVMs of the lab share.
pub(super) fn java() -> Result<Layer> {
    let home = java_home()?;
    let mut files = Files::default();
    for part in ["bin/java", "conf", "lib"] {
        files.copy(&home.join(part), Path::new("/opt/java").join(part))?;
    }
    for part in [
        "bin/java",
        "lib/server/libjvm.so",
        "lib/libnet.so",
        "lib/libnio.so",
        "lib/libzip.so",
    ] {
        files.libraries_of(&home.join(part))?;
    }
    files.program(Path::new("/bin/bash"), "/bin/bash")?;
    files.script(
        "/usr/bin/java",
        &format!(
            "#!/bin/sh\nexec /opt/java/bin/java {} \"$@\"\n",
            jvm_flags().join(" ")
        ),
    );
    files.into_layer()
}

fn java_home() -> Result<PathBuf> {
    let settings = Command::new("java")
        .args(["-XshowSettings:properties", "-version"])
        .output();
    let settings = settings.context("real Flink needs `java` on PATH")?.stderr;
    let settings = String::from_utf8_lossy(&settings);
    let home = settings
        .lines()
        .find_map(|line| line.trim().strip_prefix("java.home = "));
    Ok(home.context("java does not say where it is")?.into())
}
