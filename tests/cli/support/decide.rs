//! Calls a pure decision as the driver does, with no cluster.

use kubectl_streamops::model::{Answer, Fact, Facts, Object, Query, Selection};

/// Answers what the decision asked for and decides again, until it asks nothing new.
pub fn decide_with<T>(
    facts: &mut Facts,
    answer: impl Fn(&Query) -> Fact<Answer>,
    decision: impl Fn(&Facts) -> T,
) -> T {
    loop {
        let result = decision(facts);
        let missing: Vec<_> = facts
            .take_consulted()
            .into_iter()
            .filter(|query| !facts.knows(query))
            .collect();
        if missing.is_empty() {
            return result;
        }
        for query in missing {
            let fact = answer(&query);
            facts.learn(query, fact);
        }
    }
}

/// What a cluster with these objects would answer.
pub fn matching(selection: &Selection, objects: impl IntoIterator<Item = Object>) -> Fact<Answer> {
    Fact::Present(Answer::Objects(
        objects
            .into_iter()
            .filter(|object| selection.matches(object))
            .collect(),
    ))
}
