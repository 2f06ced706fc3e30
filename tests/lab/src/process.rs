//! Processes and folders that cannot outlive the process that made them, however it ends.
//!
//! Each is watched by a shell that reads a pipe of ours. The kernel closes the pipe when we go,
//! even by SIGKILL.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};

/// Leaves a watcher behind and becomes the program, so the child's id and exit status are the
/// program's own.
const SUPERVISOR: &str =
    r#"exec 3<&0; (read -r _ <&3; kill -9 -$$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-"#;

/// Tries more than once, since dying processes may still write to the folder.
const JANITOR: &str =
    r#"read -r _; for _ in 1 2 3 4 5; do sleep 0.2; rm -rf -- "$1" && break; done"#;

/// A command for [`Supervised::spawn`]. Add arguments, environment and output as usual; leave its
/// input alone.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", SUPERVISOR, "supervisor"])
        .arg(program)
        .process_group(0);
    command
}

/// A process that is killed, with all that it started, when this is dropped or our own process
/// ends.
pub struct Supervised {
    child: Child,
    lifeline: Option<ChildStdin>,
}

impl Supervised {
    /// Starts a command made by [`command`].
    pub fn spawn(command: &mut Command) -> Result<Self> {
        ensure!(
            command.get_args().any(|arg| arg == SUPERVISOR),
            "make the command with process::command"
        );
        let mut child = command
            .stdin(Stdio::piped())
            .spawn()
            .context("cannot start a process")?;
        Ok(Self {
            lifeline: child.stdin.take(),
            child,
        })
    }

    /// The same, with both outputs appended to a file.
    pub fn spawn_logged(command: &mut Command, log: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(log)?;
        Self::spawn(command.stdout(file.try_clone()?).stderr(file))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// `None` while it runs.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub fn wait(&mut self) -> Result<ExitStatus> {
        Ok(self.child.wait()?)
    }

    /// Sends a signal by name, such as `TERM`, `INT`, `STOP` or `CONT`.
    pub fn signal(&mut self, name: &str) -> Result<()> {
        ensure!(
            self.exit_status().is_none(),
            "the process has already ended"
        );
        let sent = Command::new("/bin/sh")
            .args(["-c", r#"kill -s "$0" "$1""#, name, &self.id().to_string()])
            .status()?;
        ensure!(sent.success(), "cannot send {name}");
        Ok(())
    }

    /// Sends SIGKILL and waits until the process is gone.
    pub fn kill(&mut self) {
        self.lifeline = None;
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A private temporary folder that is removed when this is dropped or our own process ends.
pub struct Scratch {
    path: PathBuf,
    janitor: Child,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let private = std::fs::Permissions::from_mode(0o700);
        let path = tempfile::Builder::new()
            .prefix("streamops-lab-")
            .permissions(private)
            .tempdir()?
            .keep();
        let janitor = Command::new("/bin/sh")
            .args(["-c", JANITOR, "janitor"])
            .arg(&path)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { path, janitor })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::fs::remove_dir_all(&self.path).is_ok() {
            let _ = self.janitor.kill();
        }
        let _ = self.janitor.wait();
    }
}

/// Cargo, without the variables that `cargo run` set for us. Seeing them change, it would compile
/// ring anew, and all that depends on it.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Runs a short command to its end, and returns its stdout. If it fails, the error holds its
/// stderr.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .output()
        .with_context(|| format!("cannot run `{program}`"))?;
    ensure!(
        output.status.success(),
        "{program} failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A free loopback port, never the same twice in one process.
///
/// It lies below the range of outgoing connections, one of which could otherwise take it before its
/// server starts.
pub fn free_port() -> u16 {
    static GIVEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    loop {
        let port = 12_000 + (random() % 20_000) as u16;
        if lock(&GIVEN).insert(port) && TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            return port;
        }
    }
}

/// Unpredictable to other processes: the standard library seeds its hashers from the operating
/// system.
pub fn random() -> u64 {
    RandomState::new().hash_one(0)
}

/// The last lines of a log, for an error message.
pub fn tail(log: &Path, lines: usize) -> String {
    let bytes = std::fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.lines()
        .skip(text.lines().count().saturating_sub(lines))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Locks, also after a panic: one failed test must not fail the others that share its lab.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
