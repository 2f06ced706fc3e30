//! Runs the built plugin, with nothing of the user's environment.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use streamops_lab::process::Scratch;
use streamops_lab::{Namespace, User, eventually};

use super::Outcome;
use super::outcome::Trace;

pub const BINARY: &str = env!("CARGO_BIN_EXE_kubectl-streamops");

const LIMIT: Duration = Duration::from_secs(120);

pub trait RunsPlugin {
    /// The plugin with these words, split as a shell would, and `-n` for this namespace.
    fn plugin(&self, words: &str) -> Plugin;

    /// Runs it to its end.
    fn streamops(&self, words: &str) -> Outcome {
        self.plugin(words).run()
    }
}

impl RunsPlugin for Namespace {
    fn plugin(&self, words: &str) -> Plugin {
        let plugin = Plugin {
            namespace: Some(self.clone()),
            namespace_flag: true,
            ..Plugin::offline(words)
        };
        plugin.user(self.admin())
    }
}

#[derive(Clone)]
#[must_use]
pub struct Plugin {
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    stdin: Vec<u8>,
    namespace: Option<Namespace>,
    namespace_flag: bool,
    user: String,
}

impl Plugin {
    /// With no lab, and a kubeconfig that does not exist.
    pub fn offline(words: &str) -> Self {
        let args = shlex::split(words)
            .expect("balanced quotes")
            .into_iter()
            .map(Into::into)
            .collect();
        Self {
            args,
            env: Vec::new(),
            stdin: Vec::new(),
            namespace: None,
            namespace_flag: false,
            user: String::new(),
        }
    }

    /// One more argument, taken as it is.
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn env(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((key.into(), value.as_ref().into()));
        self
    }

    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = bytes.into();
        self
    }

    pub fn user(mut self, user: &User) -> Self {
        self.user.clone_from(&user.name);
        self.env("KUBECONFIG", &user.kubeconfig)
    }

    /// Leaves `-n` out. The kubeconfig's default is still the test's namespace.
    pub fn without_namespace_flag(mut self) -> Self {
        self.namespace_flag = false;
        self
    }

    #[track_caller]
    pub fn run(self) -> Outcome {
        self.spawn().finish()
    }

    pub fn spawn(mut self) -> Spawned {
        if self.namespace_flag
            && let Some(namespace) = &self.namespace
        {
            self.args.extend(["-n".into(), namespace.name().into()]);
        }
        let home = Scratch::new().unwrap();
        let file = |name: &str| File::create(home.path().join(name)).unwrap();
        let first_mark = self
            .namespace
            .as_ref()
            .map_or(0, |namespace| namespace.lab().request_mark());
        let mut child = Command::new(BINARY)
            .args(&self.args)
            .env_clear()
            .env("HOME", home.path())
            .env("KUBECONFIG", home.path().join("no-kubeconfig"))
            .envs(self.env.iter().cloned())
            .current_dir(home.path())
            .stdin(Stdio::piped())
            .stdout(file(".stdout"))
            .stderr(file(".stderr"))
            .spawn()
            .expect("the built plugin");
        let (mut pipe, input) = (child.stdin.take().unwrap(), std::mem::take(&mut self.stdin));
        std::thread::spawn(move || pipe.write_all(&input));
        Spawned {
            child,
            plugin: self,
            home,
            first_mark,
        }
    }
}

/// A plugin that is still running. Dropping it kills it.
pub struct Spawned {
    child: Child,
    plugin: Plugin,
    home: Scratch,
    first_mark: u64,
}

impl Spawned {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        read(&self.home.path().join(".stdout"))
    }

    pub fn stderr(&self) -> String {
        read(&self.home.path().join(".stderr"))
    }

    /// Waits until either output holds the text.
    #[track_caller]
    pub fn wait_for_output(&mut self, text: &str) {
        let printed = |run: &Self| run.stdout().contains(text) || run.stderr().contains(text);
        eventually(&format!("the plugin to print {text:?}"), || {
            !self.is_running() || printed(self)
        });
        assert!(
            printed(self),
            "it ended without printing {text:?}\n{}",
            self.outcome()
        );
    }

    /// Waits until it has made such a request, a `watch` for instance.
    #[track_caller]
    pub fn wait_for_request(&mut self, verb: &str, resource: &str) {
        let made = |run: &Self| {
            let requests = run.trace().expect("a run in a lab").requests();
            requests
                .iter()
                .any(|request| request.verb == verb && request.resource == resource)
        };
        eventually(&format!("the plugin to {verb} {resource}"), || {
            !self.is_running() || made(self)
        });
        assert!(
            made(self),
            "it ended with no request to {verb} {resource}\n{}",
            self.outcome()
        );
    }

    /// SIGKILL.
    pub fn kill(mut self) -> Outcome {
        self.child.kill().unwrap();
        self.outcome()
    }

    /// SIGINT, as from Ctrl-C, and waits for its end.
    #[track_caller]
    pub fn interrupt(mut self) -> Outcome {
        if self.is_running() {
            Command::new("/bin/sh")
                .args(["-c", r#"kill -s INT "$0""#, &self.id().to_string()])
                .status()
                .unwrap();
        }
        self.finish()
    }

    /// Waits for its end.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let start = Instant::now();
        while self.is_running() {
            assert!(start.elapsed() < LIMIT, "the plugin hangs\n{}", self.kill());
            std::thread::sleep(Duration::from_millis(5));
        }
        self.outcome()
    }

    fn trace(&self) -> Option<Trace> {
        let lab = self.plugin.namespace.as_ref()?.lab().clone();
        Some(Trace {
            marks: self.first_mark..lab.request_mark(),
            user: self.plugin.user.clone(),
            lab,
        })
    }

    fn outcome(&mut self) -> Outcome {
        let code = self.child.wait().unwrap().code();
        let words: Vec<_> = self
            .plugin
            .args
            .iter()
            .map(|arg| arg.to_string_lossy())
            .collect();
        let outcome = Outcome {
            command: words.join(" "),
            code,
            stdout: self.stdout(),
            stderr: self.stderr(),
            trace: self.trace(),
        };
        if let Some(path) = std::env::var_os("STREAMOPS_TRANSCRIPT") {
            let file = File::options().create(true).append(true).open(path);
            let entry = format!("{outcome}\n");
            file.unwrap().write_all(entry.as_bytes()).unwrap();
        }
        outcome.assert_documents_fit_the_schema();
        outcome
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
}
