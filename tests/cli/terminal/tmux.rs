//! A real terminal of 80 columns, and snapshots of its whole screen.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use regex::{Captures, Regex};
use streamops_lab::process::{self, Scratch, Supervised};
use streamops_lab::tools;

use crate::support::*;

/// Shows the command, runs it, shows its exit code, and keeps the screen.
const RUNNER: &str =
    r#"trap : INT; echo "\$ kubectl streamops $0"; "$@"; echo "[exit $?]"; exec cat"#;
const PATIENCE: Duration = Duration::from_secs(90);

pub fn screens() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/terminal/screens")
}

pub struct Terminal {
    tmux: PathBuf,
    _server: Supervised,
    folder: Scratch,
}

impl Terminal {
    pub fn open(namespace: &Namespace) -> Self {
        Self::with(namespace, 50, &[])
    }

    pub fn with(namespace: &Namespace, rows: u16, variables: &[(&str, &str)]) -> Self {
        let (tmux, folder) = (
            tools::find_or_install("tmux").unwrap(),
            Scratch::new().unwrap(),
        );
        let socket = folder.path().join("socket");
        let mut server = process::command(&tmux);
        server
            .args(["-D", "-u", "-f", "/dev/null", "-S"])
            .arg(&socket)
            .env_clear();
        server
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", folder.path())
            .env("LANG", "C.UTF-8");
        server
            .env("KUBECONFIG", namespace.kubeconfig())
            .envs(variables.iter().copied());
        let server = Supervised::spawn_logged(&mut server, &folder.path().join("log")).unwrap();
        eventually("tmux to listen", || {
            std::os::unix::net::UnixStream::connect(&socket).is_ok()
        });
        let terminal = Self {
            tmux,
            _server: server,
            folder,
        };
        terminal.tmux(&[
            "new-session",
            "-d",
            "-x",
            "80",
            "-y",
            &rows.to_string(),
            "cat",
        ]);
        terminal
    }

    /// Starts the plugin on a clear screen.
    pub fn run(&self, words: &str) -> &Self {
        let arguments = shlex::split(words).unwrap();
        let start = ["respawn-pane", "-k", "/bin/sh", "-c", RUNNER, words, BINARY];
        self.tmux(
            &start
                .into_iter()
                .chain(arguments.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        );
        self
    }

    /// Starts another program, such as a shell, on a clear screen.
    pub fn start(&self, command: &[&str]) -> &Self {
        self.tmux(&[&["respawn-pane", "-k"][..], command].concat());
        self
    }

    /// Keys by tmux's names, such as `y`, `Enter` or `C-c`.
    pub fn press(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"][..], keys].concat());
        self
    }

    /// Waits until the prompt reads single keys. Before that, the terminal would echo them.
    #[track_caller]
    pub fn asks(&self, question: &str) -> &Self {
        self.says(question);
        eventually("the prompt to read keys", || self.reads_single_keys());
        self
    }

    pub fn reads_single_keys(&self) -> bool {
        let device = self.tmux(&["display-message", "-p", "#{pane_tty}"]);
        let input = std::fs::File::open(device.trim()).unwrap();
        let settings = Command::new("stty").arg("-a").stdin(input).output();
        String::from_utf8_lossy(&settings.unwrap().stdout).contains("-icanon")
    }

    /// Sends a signal to the plugin alone, and not to the shell that runs it.
    pub fn signal(&self, name: &str) -> &Self {
        let shell = self.tmux(&["display-message", "-p", "#{pane_pid}"]);
        let children = format!("/proc/{0}/task/{0}/children", shell.trim());
        let plugin = std::fs::read_to_string(children).unwrap();
        let kill = ["-c", r#"kill -s "$0" "$1""#, name, plugin.trim()];
        assert!(
            Command::new("/bin/sh")
                .args(kill)
                .status()
                .unwrap()
                .success()
        );
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        let screen = self.screen_once(|screen| screen.contains(text));
        assert!(screen.contains(text), "expected {text:?} on\n{screen}");
        self
    }

    /// Waits for the text, and then for the whole screen to be the snapshot.
    /// `STREAMOPS_REGENERATE=1` rewrites that.
    #[track_caller]
    pub fn shows(&self, text: &str, snapshot: &str) -> &Self {
        self.says(text);
        let file = screens().join(format!("{snapshot}.txt"));
        if std::env::var_os("STREAMOPS_REGENERATE").is_some() {
            // With no snapshot to wait for, a live view gets a moment to settle.
            std::thread::sleep(Duration::from_secs(if self.screen().contains("[exit ") {
                0
            } else {
                3
            }));
            std::fs::write(&file, self.screen()).unwrap();
        }
        let wanted = std::fs::read_to_string(&file).unwrap_or_default();
        let screen = self.screen_once(|screen| screen == wanted);
        assert!(
            screen == wanted,
            "not as in {}; STREAMOPS_REGENERATE=1 rewrites it\n{screen}",
            file.display()
        );
        self
    }

    #[track_caller]
    pub fn ends_as(&self, snapshot: &str) -> &Self {
        self.shows("[exit ", snapshot);
        assert!(self.shows_cursor(), "the cursor is left hidden");
        self
    }

    pub fn shows_cursor(&self) -> bool {
        self.tmux(&["display-message", "-p", "#{cursor_flag}"])
            .trim()
            == "1"
    }

    /// With what differs from run to run made the same.
    pub fn screen(&self) -> String {
        normalised(&self.tmux(&["capture-pane", "-p"]))
    }

    /// The screen with the escape sequences of its colours.
    pub fn styled_screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"])
    }

    /// The screen when it passes the test, or when there is no more hope of that.
    fn screen_once(&self, passes: impl Fn(&str) -> bool) -> String {
        let start = Instant::now();
        loop {
            let screen = self.screen();
            let has_ended = screen
                .lines()
                .last()
                .is_some_and(|line| line.starts_with("[exit ") && line.ends_with(']'));
            if passes(&screen) || has_ended || start.elapsed() > PATIENCE {
                return screen;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut command = Command::new(&self.tmux);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        let output = command
            .args(["-u", "-S"])
            .arg(self.folder.path().join("socket"))
            .args(arguments)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "tmux {arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}

/// Fixes times, ages, ids, the user and the spinner, and keeps columns where they are.
fn normalised(screen: &str) -> String {
    static PATTERNS: std::sync::LazyLock<[Regex; 6]> = std::sync::LazyLock::new(|| {
        [
            r"\d\d:\d\d:\d\dZ",
            r"admin-\d+",
            r"(?m)^[\u{2800}-\u{28ff} ]( +\d+[sm] [a-z])",
            r"( *)\b(?:\d+m)?\d+[sm]\b( *)",
            r"\b[0-9a-f]{6,}\b",
            r"(pod \S+)-[a-z0-9]+-[a-z0-9]{5}\b",
        ]
        .map(|pattern| Regex::new(pattern).unwrap())
    });
    let [time, user, spinner, age, id, pod] = &*PATTERNS;
    let screen = time.replace_all(screen, "03:12:45Z");
    let screen = pod.replace_all(&screen, "$1-4f1c9a7be2-w28fg");
    let screen = user.replace_all(&screen, "admin");
    let screen = spinner.replace_all(&screen, "⠒$1");
    let screen = age.replace_all(&screen, |found: &Captures| {
        let (before, after) = (&found[1], &found[2]);
        let width = found[0].len();
        match (before.len(), after.len()) {
            (_, 3..) => format!("{:width$}", format!("{before}9s")),
            (2.., _) => format!("{:>width$}", format!("9s{after}")),
            _ => format!("{before}9s{after}"),
        }
    });
    let screen = id.replace_all(&screen, |found: &Captures| {
        let digits = found[0].chars().zip("4f1c9a7be2d05836".chars().cycle());
        digits
            .map(|(real, fixed)| {
                if real.is_ascii_hexdigit() {
                    fixed
                } else {
                    real
                }
            })
            .collect::<String>()
    });
    screen
        .trim_end()
        .lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}
