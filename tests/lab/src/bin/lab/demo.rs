//! Runs the built plugin against the example cluster, and shows each command with what it printed.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use streamops_lab::risingwave::Release;
use streamops_lab::scene::Scene;
use streamops_lab::tools;

const DONE: i32 = 0;
const REFUSED: i32 = 3;

/// Time to take in an answer before the next one scrolls it away.
const READING_PAUSE: Duration = Duration::from_secs(2);

struct Demo {
    plugin: PathBuf,
    scene: Scene,
}

pub fn run(keep: bool) -> Result<()> {
    // The first run downloads the servers while the plugin compiles.
    let download = std::thread::spawn(|| ["etcd", "kube-apiserver"].map(tools::find_or_install));
    let plugin = build_plugin(&[])?;
    for installed in download.join().expect("installing does not panic") {
        installed?;
    }
    let mut demo = Demo {
        plugin,
        scene: Scene::set(Release::V0_2_4)?,
    };
    say(
        "The plugin and the API server are real. The operators and the kubelet are\nstand-ins, \
         and no container runs.",
    );
    demo.history()?;
    demo.rollback()?;
    demo.lost_metadata()?;
    demo.migration()?;
    if keep {
        return demo.scene.keep(Some(&demo.plugin));
    }
    say("Every command exited as expected. `cargo demo --keep` keeps the cluster.");
    Ok(())
}

impl Demo {
    fn history(&self) -> Result<()> {
        chapter("1. History");
        say("What needs attention? The worst comes first.");
        self.show("status", DONE)?;
        say("The plugin has never touched `orders`, yet can tell what ran there.");
        self.show("history orders", DONE)
    }

    fn rollback(&self) -> Result<()> {
        chapter("2. A failed upgrade is rolled back");
        say("Pravega's upgrade failed. Why, and what now?");
        self.show("status streams", DONE)?;
        say("A write shows its plan, asks unless given --yes, and follows the rollout.");
        self.show("rollback streams --yes", DONE)?;
        self.show("history streams", DONE)
    }

    fn lost_metadata(&self) -> Result<()> {
        let flink = &self.scene.flink;
        chapter("3. A rollback that has no state to start from is refused");
        say("The Flink job `payments` is well, and has a savepoint taken.");
        self.show("savepoint payments --yes", DONE)?;
        say("Then somebody deploys a bad image, and a clean-up deletes the HA ConfigMaps.");
        flink.change("payments", json!({"image": "payments:1.1-missing"}));
        flink.wait_for("payments", "/status/error", "ImagePullBackOff");
        flink.lose_ha_metadata("payments");
        self.show("rollback payments --yes", REFUSED)?;
        say("Nothing was changed. `check` says why.");
        self.show("check payments", REFUSED)?;
        say("The way out is the old program with the savepoint.");
        self.show("rollback payments --with-state --yes", DONE)?;
        let ledger = flink.ledger("payments");
        let (restored, saved) = (
            ledger.restored().map(|it| &it.path),
            ledger.savepoints.first().map(|it| &it.path),
        );
        ensure!(
            saved.is_some() && restored == saved,
            "the job restored {restored:?}, and not {saved:?}"
        );
        Ok(())
    }

    fn migration(&mut self) -> Result<()> {
        chapter("4. RisingWave's meta moves from a Deployment to a StatefulSet");
        say("`analytics` runs under operator v0.2.4. Is it safe to upgrade the operator?");
        self.show("check analytics --operator-version v0.2.5", REFUSED)?;
        self.show("migrate meta analytics --prepare --yes", DONE)?;
        say("Now the operator is upgraded to v0.2.5, and the migration can finish.");
        self.scene.risingwave.replace(Release::V0_2_5);
        self.show("migrate meta analytics --yes", DONE)
    }

    fn show(&self, words: &str, expected: i32) -> Result<()> {
        println!("{}", styled(BOLD, &format!("$ kubectl streamops {words}")));
        let mut command = Command::new(&self.plugin);
        command
            .args(words.split(' '))
            .env("KUBECONFIG", self.scene.namespace.kubeconfig());
        let status = command
            .env("NO_PROXY", "127.0.0.1")
            .status()
            .context("cannot run the plugin")?;
        ensure!(
            status.code() == Some(expected),
            "`{words}` should exit {expected}, but ended with {status}"
        );
        if expected != DONE {
            println!("{}", styled(DIM, &format!("(exit {expected})")));
        }
        println!();
        if std::io::stdout().is_terminal() {
            std::thread::sleep(READING_PAUSE);
        }
        Ok(())
    }
}

const BOLD: &str = "1";
const DIM: &str = "2";
const REVERSED: &str = "7";

fn styled(style: &str, text: &str) -> String {
    let colour = std::io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if colour {
        format!("\x1b[{style}m{text}\x1b[0m")
    } else {
        text.to_owned()
    }
}

fn chapter(title: &str) {
    println!("\n{}\n", styled(REVERSED, &format!("== {title} ==")));
}

fn say(text: &str) {
    text.lines()
        .for_each(|line| println!("{}", styled(DIM, &format!("# {line}"))));
}

pub fn build_plugin(flags: &[&str]) -> Result<PathBuf> {
    let built = streamops_lab::process::cargo()
        .args([
            "build",
            "--bin",
            "kubectl-streamops",
            "--message-format=json-render-diagnostics",
        ])
        .args(flags)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .stderr(std::io::stderr())
        .output()?;
    ensure!(built.status.success(), "the plugin did not build");
    let messages = serde_json::Deserializer::from_slice(&built.stdout)
        .into_iter::<Value>()
        .flatten();
    messages
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .last()
        .context("no plugin was built")
}
