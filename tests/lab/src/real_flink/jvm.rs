//! The `java` command line that every JVM of the lab shares.

use std::path::Path;
use std::process::Command;

/// These JVMs live for seconds on few cores, so starting fast matters and peak speed does not.
const QUICK_START: [&str; 5] = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
];

/// What Flink reaches into by reflection.
const OPENED: [&str; 9] = [
    "java.lang",
    "java.lang.reflect",
    "java.io",
    "java.net",
    "java.nio",
    "java.util",
    "java.util.concurrent",
    "sun.net.util",
    "sun.nio.ch",
];

const LOGGING: &str = "\
rootLogger.level = INFO
rootLogger.appenderRef.out.ref = out
appender.out.name = out
appender.out.type = Console
appender.out.layout.type = PatternLayout
appender.out.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1} %m%n
";

/// The flags of every JVM, in a pod or not.
pub(crate) fn flags() -> Vec<String> {
    // A Service's name moves from pod to pod.
    let names = [
        "-Dsun.net.inetaddr.ttl=0",
        "-Dsun.net.inetaddr.negative.ttl=0",
        "-Djava.net.preferIPv4Stack=true",
    ];
    let opened = OPENED.map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED"));
    QUICK_START
        .into_iter()
        .chain(names)
        .map(String::from)
        .chain(opened)
        .collect()
}

/// A JVM that works in `home`, knows no cluster but the lab's, and resolves no name that its
/// `hosts` file lacks.
pub(super) fn java(home: &Path, kubeconfig: &Path) -> std::io::Result<Command> {
    std::fs::create_dir_all(home.join("tmp"))?;
    std::fs::write(home.join("log4j2.properties"), LOGGING)?;
    let mut java = crate::process::command("java");
    java.current_dir(home)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    java.env("HOME", home)
        .env("KUBECONFIG", kubeconfig)
        .args(flags())
        .args(["-Xms192m", "-Xmx512m"]);
    java.arg(format!(
        "-Djdk.net.hosts.file={}",
        home.join("hosts").display()
    ));
    java.arg(format!("-Djava.io.tmpdir={}", home.join("tmp").display()));
    java.arg(format!("-Duser.home={}", home.display()));
    java.arg("-Dlog4j.configurationFile=log4j2.properties");
    Ok(java)
}
