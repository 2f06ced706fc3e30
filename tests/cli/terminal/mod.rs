//! What a person sees, in tmux. The operators are stand-ins.

mod tmux;

use streamops_lab::Running;
use streamops_lab::flink::{FlinkOperator, Release, manifests};
use streamops_lab::pravega::{self, PravegaStandIn};
use streamops_lab::risingwave;

pub use self::tmux::{Terminal, screens};
use crate::support::*;

/// A namespace whose name is the same in every run, since it is on the screen.
struct Stage {
    ns: Namespace,
    flink: Running<FlinkOperator>,
    kubelet: Running<Kubelet>,
    _bookkeeper: Running<PravegaStandIn>,
}

impl Stage {
    fn new(name: &str) -> Self {
        let ns = Lab::shared().namespace_named(name);
        let (kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
        Self {
            _bookkeeper: ns.run(PravegaStandIn::new(kind::BOOKKEEPER)),
            ns,
            flink,
            kubelet,
        }
    }

    fn job(&self, name: &str, mode: &str) {
        self.flink
            .deploy(&manifests::application(name, &format!("{name}:1.0"), mode));
        self.reaches(name, "Ready");
    }

    fn crashing_job(&self, name: &str) {
        self.job(name, "savepoint");
        self.flink
            .change(name, json!({"image": format!("{name}:1.1-crash")}));
        self.flink
            .wait_for(name, "/status/error", "CrashLoopBackOff");
    }

    fn bookies(&self, name: &str) {
        self.ns
            .apply(&pravega::cluster(kind::BOOKKEEPER, name, "0.9.0"));
        self.reaches(name, "Ready");
    }

    #[track_caller]
    fn reaches(&self, name: &str, phase: &str) {
        eventually(phase, || {
            self.ns.streamops(&format!("status {name} -o json")).item()["phase"] == phase
        });
    }
}

#[test]
fn reads_fit_80_columns() {
    let stage = Stage::new("streaming");
    let _risingwave = stage.ns.run(risingwave::OperatorStandIn::new(
        risingwave::Release::Newest,
    ));
    stage.ns.apply(&risingwave::cluster("analytics", "v2.4.0"));
    stage.bookies("ledgers");
    stage.job("payments", "last-state");
    stage.job("clicks", "last-state");
    stage.flink.lose_cluster("clicks");
    stage.crashing_job("orders");
    stage
        .flink
        .wait_for("clicks", "/status/error", "to restore from last state");
    stage.reaches("analytics", "Ready");

    let terminal = Terminal::open(&stage.ns);
    terminal
        .run("restore-points orders")
        .ends_as("restore-points");
    terminal.run("status").ends_as("status-set");
    terminal.run("status payments").ends_as("status");
    terminal.run("check").ends_as("check-set");
    terminal.run("check payments").ends_as("check");
    terminal.run("check clicks").ends_as("check-unsafe");
    terminal.run("history orders").ends_as("history");
    terminal.run("diff orders").ends_as("diff");
    terminal.run("status order").ends_as("typo");
    terminal
        .run("status -o custom-columns=NAME:.name")
        .ends_as("usage");
}

#[test]
fn the_prompt_takes_no_ctrl_c_and_yes() {
    let stage = Stage::new("shop");
    stage.crashing_job("orders");
    let image = || {
        stage
            .ns
            .get(kind::FLINK_DEPLOYMENT, "orders")
            .text("/spec/image")
            .to_owned()
    };
    let terminal = Terminal::open(&stage.ns);
    terminal
        .run("rollback orders")
        .asks("[y/N]")
        .press(&["Enter"])
        .ends_as("prompt-no");
    terminal
        .run("rollback orders")
        .asks("[y/N]")
        .press(&["C-c"])
        .ends_as("prompt-interrupted");
    terminal
        .run("rollback orders")
        .asks("[y/N]")
        .press(&["not yet", "Enter"])
        .says("[exit 3]");
    assert_eq!(image(), "orders:1.1-crash");
    terminal
        .run("rollback orders")
        .asks("[y/N]")
        .press(&["y"])
        .asks("[y/N]: y")
        .press(&["Enter"])
        .ends_as("rollback");
    assert_eq!(image(), "orders:1.0");
}

#[test]
fn the_picker_restores_from_the_chosen_point() {
    let stage = Stage::new("recovery");
    stage.job("orders", "last-state");
    for _ in 0..2 {
        stage.ns.streamops("savepoint orders --yes").succeeds();
    }
    stage.flink.lose_cluster("orders");
    stage.reaches("orders", "Stuck");
    let points = stage.ns.streamops("restore-points orders -o json").items();

    let terminal = Terminal::open(&stage.ns);
    terminal
        .run("restore orders")
        .asks("Restore from")
        .shows("savepoint-", "picker");
    terminal.press(&["Escape"]).ends_as("picker-left");
    terminal
        .run("restore orders --yes")
        .asks("Restore from")
        .press(&["Down", "Enter"])
        .says("[exit 0]");
    assert_eq!(
        stage.flink.ledger("orders").restored().unwrap().path,
        points[1].text("/path")
    );
}

#[test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "it finds the plugin's process in /proc"
)]
fn a_signal_at_a_question_restores_the_terminal_and_writes_the_document() {
    let stage = Stage::new("signals");
    stage.job("orders", "savepoint");
    stage.ns.streamops("savepoint orders --yes").succeeds();
    let terminal = Terminal::with(&stage.ns, 100, &[]);
    for signal in ["INT", "TERM", "HUP"] {
        for (words, question) in [("restore", "Restore from"), ("restart", "[y/N]")] {
            terminal
                .run(&format!("{words} orders -o json"))
                .asks(question);
            terminal
                .signal(signal)
                .says("[exit 130]")
                .says(r#""reason": "interrupted""#);
            assert!(
                terminal.shows_cursor() && !terminal.reads_single_keys(),
                "{signal} {words}"
            );
        }
    }
}

#[test]
fn following_is_a_live_view_and_ctrl_c_says_how_to_pick_it_up() {
    let stage = Stage::new("live");
    stage.bookies("ledgers");
    stage
        .kubelet
        .set_fate_where(|pod| pravega::version_of(pod) == "0.10.0", Fate::Pending);
    let terminal = Terminal::open(&stage.ns);
    let upgrade = "upgrade ledgers --to-version 0.10.0 --yes";
    terminal
        .run(upgrade)
        .shows("1/3 updated, 2 ready", "following");

    // Only the end: whether the echo of Ctrl-C stays depends on when the spinner last turned.
    terminal
        .press(&["C-c"])
        .says("\nerror: interrupted")
        .says(&format!("next: kubectl streamops {upgrade}\n[exit 130]"));
    assert!(terminal.shows_cursor());
    stage.kubelet.clear_fates();
    terminal.run(upgrade).says("[exit 0]");
    assert!(
        !terminal.screen().contains('█'),
        "the live view is left behind\n{}",
        terminal.screen()
    );
}

#[test]
fn a_set_has_a_line_for_each_target_and_ends_in_a_table() {
    let stage = Stage::new("fleet");
    ["east", "west"]
        .into_iter()
        .for_each(|name| stage.bookies(name));
    let held = |pod: &Value| pod.name().starts_with("west") && pravega::version_of(pod) == "0.10.0";
    stage.kubelet.set_fate_where(held, Fate::Pending);
    let terminal = Terminal::open(&stage.ns);
    terminal
        .run("upgrade bookkeeper --all --to-version 0.10.0 --yes")
        .shows("west: upgrading", "set-following");
    stage.kubelet.clear_fates();
    terminal.ends_as("set-done");
}

#[test]
fn a_watch_redraws_in_place() {
    let stage = Stage::new("watched");
    ["east", "west"]
        .into_iter()
        .for_each(|name| stage.bookies(name));
    let [one, set] = [(); 2].map(|()| Terminal::open(&stage.ns));
    let short = Terminal::with(&stage.ns, 7, &[]);
    one.run("status west -w").says("Ready");
    set.run("status -w").says("Ready");
    short.run("status west -w").says("more lines");

    stage.ns.patch(
        kind::BOOKKEEPER,
        "west",
        json!({"spec": {"version": "0.10.0-missing"}}),
    );
    one.shows("UpgradeFailed", "watch");
    set.shows("UpgradeFailed", "watch-set");
    short.shows("UpgradeFailed", "watch-short");
    set.press(&["C-c"]).ends_as("watch-ended");
}

#[test]
fn colour_gives_way_to_no_color() {
    let stage = Stage::new("colours");
    stage.bookies("ledgers");
    let (coloured, plain) = (
        Terminal::open(&stage.ns),
        Terminal::with(&stage.ns, 50, &[("NO_COLOR", "1")]),
    );
    for (words, sequence) in [
        ("status", "\x1b[32mReady"),
        ("status ledgers", "\x1b[32mReady"),
        (
            "upgrade ledgers --to-version 0.10.0 --dry-run",
            "\x1b[31m- 0.9.0",
        ),
        ("status nothing", "\x1b[31merror:"),
        ("version --help", "\x1b[1m"),
    ] {
        let [coloured, plain] =
            [&coloured, &plain].map(|terminal| terminal.run(words).says("[exit ").styled_screen());
        assert!(
            coloured.contains(sequence) && !plain.contains('\x1b'),
            "{coloured:?}\n{plain:?}"
        );
    }
}
