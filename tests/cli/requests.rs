//! How many requests a command makes. Its speed is a matter for `cargo lab bench`.

use std::collections::HashMap;

use streamops_lab::bench::fleet::Template;
use streamops_lab::faults::{Proxy, Treatment};
use streamops_lab::flink::{FlinkOperator, Release, manifests};
use streamops_lab::pravega::{self, PravegaStandIn};
use streamops_lab::risingwave::{self, OperatorStandIn};

use crate::support::*;

#[test]
fn a_fleet_costs_no_request_for_each_job_or_namespace() {
    let lab = Lab::start(Crds::NEWEST);
    let (template, namespace) = (Template::deploy(&lab), lab.namespace());
    let requests_for = |jobs: usize| {
        [("status", "phase", "Ready"), ("check", "verdict", "safe")].map(|(verb, key, expected)| {
            let run = namespace
                .streamops(&format!("{verb} -A -o json"))
                .succeeds();
            assert_eq!(
                run.items()
                    .iter()
                    .filter(|item| item[key] == expected)
                    .count(),
                jobs,
                "{run}"
            );
            run.requests().len()
        })
    };
    template.copy(&lab, 0..2, 2).unwrap();
    let for_two = requests_for(2);
    template.copy(&lab, 2..30, 2).unwrap();
    assert_eq!(requests_for(30), for_two);

    // 90 jobs have more ConfigMaps than fit on a page.
    template.copy(&lab, 30..90, 10).unwrap();
    assert_eq!(requests_for(90)[1], for_two[1] + 1);
}

#[test]
fn a_wait_does_not_poll() {
    let namespace = namespace();
    let _kubelet = namespace.kubelet();
    let flink = namespace.run(FlinkOperator::new(Release::V1_15));
    let _pravega = namespace.run(PravegaStandIn::new(kind::PRAVEGA));
    let _risingwave = namespace.run(OperatorStandIn::new(risingwave::Release::Newest));
    flink.deploy(&manifests::application("job", "app:1", "savepoint"));
    namespace.apply(&pravega::cluster(kind::PRAVEGA, "store", "0.9.0"));
    namespace.apply(&risingwave::cluster("db", "v2.0.0"));
    namespace.streamops("wait --all").succeeds();

    // None of them will ever be suspended.
    let waits = ["job", "store", "db"].map(|name| {
        let proxy = Proxy::start(namespace.lab(), namespace.admin(), |_| Treatment::Pass);
        (
            namespace
                .plugin(&format!("wait {name} --for suspended --timeout 8s"))
                .user(proxy.user())
                .spawn(),
            proxy,
        )
    });
    for (run, proxy) in waits {
        run.finish().exits(5);
        let most = HashMap::<_, _>::from_iter(
            proxy
                .calls()
                .into_iter()
                .map(|call| (call.label.clone(), call)),
        );
        // A read comes at the start, again to open its watch, and last when the time is up.
        let is_repeated = |call: &&streamops_lab::faults::Call| {
            call.occurrence >= if call.is_watch() { 1 } else { 3 }
        };
        assert_eq!(most.values().find(is_repeated), None);
        assert!(most.values().any(|call| call.is_watch()));
    }
}
