//! The resources of a set that have a pod on one node.

use super::inspect::Found;
use super::scope::Scope;
use crate::driver::facts::fetch::facts_with;
use crate::driver::facts::shared::SharedReads;
use crate::driver::handle::Driver;
use crate::model::{
    Facts, Failure, FailureReason, Key, Object, Selection, Skipped, Target, resources,
};
use crate::systems::{self, System};

impl Driver<'_> {
    /// Decides on each resource that has a pod on `node`. They are few, so each is seen in detail.
    pub async fn inspect_node<T>(
        &self,
        scope: &Scope,
        node: &str,
        decide: impl Fn(&dyn System, &Object, &Facts) -> T,
    ) -> Result<Found<T>, Failure> {
        let selection = Selection {
            key: Some(Key::Name(node.to_owned())),
            ..Selection::everywhere(resources::NODES)
        };
        let nodes = self.cluster.objects(&selection).await;
        if nodes.as_ref().is_ok_and(Vec::is_empty) {
            return Err(Failure::new(
                FailureReason::NotFound,
                format!("node {node:?} not found"),
            ));
        }
        let shared = SharedReads::new(self, scope.all_namespaces);
        let (mut items, mut unseen) = (Vec::new(), Vec::new());
        let visit = async |live: Object| {
            let Some(system) = systems::system_of(live.resource) else {
                return;
            };
            let Some(pods) = system.pods(&live) else {
                return;
            };
            let is_there = |facts: &Facts| -> Result<bool, String> {
                let pods = facts.list(&pods).known()?.unwrap_or_default();
                Ok(pods.iter().any(|pod| pod.runs_on(node)))
            };
            let target = Target::of(&live);
            match shared.look(Facts::default(), is_there).await {
                Ok(true) => {
                    self.ui.learn(&live, live.value());
                    let facts = facts_with(&target, Some(&live));
                    items.push(
                        self.decide(facts, |facts| decide(system, &live, facts))
                            .await,
                    );
                }
                Ok(false) => {}
                Err(why) => unseen.push(Skipped::of(
                    &target,
                    format!("its pods could not be read: {why}"),
                )),
            }
        };
        let mut skipped = self.each_target(scope, visit).await?;
        skipped.append(&mut unseen);
        // A misspelt name has no pods either.
        if let Err(why) = nodes
            && items.is_empty()
        {
            skipped.push(Skipped {
                kind: resources::NODES.kind.to_owned(),
                namespace: None,
                name: Some(node.to_owned()),
                reason: format!(
                    "no pod was found on it, and whether it exists is not known: {why}"
                ),
            });
        }
        Ok(Found { items, skipped })
    }
}
