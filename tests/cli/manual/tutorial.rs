//! The commands of `docs/guides/tutorial.md`, as they stand, on the demo's cluster.

use streamops_lab::risingwave::Release;
use streamops_lab::scene::Scene;

use crate::support::*;

#[test]
fn the_tutorial_mends_the_jobs_and_our_advice_mends_the_rest() {
    let scene = Scene::set(Release::V0_2_4).unwrap();
    let ns = &scene.namespace;
    let page = include_str!("../../../docs/guides/tutorial.md");
    for line in page
        .lines()
        .filter_map(|line| line.strip_prefix("kubectl streamops "))
    {
        let words = shlex::split(line).unwrap();
        let plugin = words[1..].iter().fold(ns.plugin(&words[0]), Plugin::arg);
        plugin.run().succeeds();
    }
    for job in ["orders", "clicks"] {
        assert!(scene.flink.ledger(job).restored().is_some(), "{job}");
    }
    let pravega = ns.streamops("status streams -o json").item();
    let advice = pravega
        .items("/findings")
        .iter()
        .find(|it| it.text("/next").contains("streamops"));
    pasted_plugin(ns, advice.unwrap())
        .arg("--yes")
        .run()
        .succeeds();
    ns.streamops("wait --all").succeeds();
}
