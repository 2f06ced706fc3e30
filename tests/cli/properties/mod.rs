//! What holds for any input. The generators are seeded, so a failure repeats.

mod garbled;
mod limits;
mod output;
mod rollback;

use kubectl_streamops::model::{Answer, Fact, Facts, Object, Query};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::Value;

#[track_caller]
fn for_all<S: Strategy>(
    cases: u32,
    strategy: S,
    test: impl Fn(S::Value) -> Result<(), TestCaseError>,
) {
    let config = Config {
        cases,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    runner.run(&strategy, test).unwrap();
}

/// Calls a decision as the driver does, with these objects for a cluster and `otherwise` for every
/// other fact.
fn decide<T>(
    world: &[Value],
    otherwise: &Fact<Answer>,
    facts: &mut Facts,
    decision: impl Fn(&Facts) -> T,
) -> T {
    let answer = |query: &Query| {
        let (Query::Objects(selection) | Query::Again(selection)) = query else {
            return otherwise.clone();
        };
        let of_kind = world.iter().filter(|value| {
            value["kind"] == selection.resource.kind
                && value["apiVersion"] == *selection.resource.api_version()
        });
        crate::support::matching(
            selection,
            of_kind.filter_map(|value| Object::new(selection.resource, value.clone()).ok()),
        )
    };
    crate::support::decide_with(facts, answer, decision)
}
