//! Finds the one resource that a name means, or says why there is none.

use futures::future::join_all;

use super::scope::{Scope, is_derived};
use crate::cluster::ApiError;
use crate::driver::handle::Driver;
use crate::history::History;
use crate::model::{Facts, Failure, FailureReason, Kind, Object, Suggestion, Target, nearest};
use crate::systems;

impl Driver<'_> {
    /// Reads through the best API version that is served.
    async fn of_kind(&self, scope: &Scope, kind: &Kind) -> Result<Vec<Object>, ApiError> {
        let read = self
            .cluster
            .objects(&self.selection(scope, kind.resource))
            .await;
        match (read, kind.fallback) {
            (Err(ApiError::NotServed | ApiError::NotSaved), Some(older)) => {
                self.cluster.objects(&self.selection(scope, older)).await
            }
            (read, _) => read,
        }
    }

    /// The one resource that a scope with a name means.
    pub async fn find(&self, scope: &Scope) -> Result<Object, Failure> {
        let name = scope.name.as_deref().unwrap_or_default();
        let mut reads = join_all(scope.custom_kinds().map(|kind| self.of_kind(scope, kind))).await;
        let served = reads.iter().any(Result::is_ok);
        // A name that a custom resource has costs no read of the derived kinds.
        if reads.iter().flatten().all(Vec::is_empty) {
            for kind in scope.kinds.iter().filter(|kind| is_derived(kind)) {
                match self.of_kind(scope, kind).await {
                    Err(ApiError::Forbidden(_)) => {}
                    read => reads.push(read),
                }
            }
        }
        let (mut found, mut errors) = (Vec::new(), Vec::new());
        for read in reads {
            match read {
                Ok(objects) => found.extend(objects),
                Err(ApiError::NotServed | ApiError::NotSaved) => {}
                Err(error) => errors.push(error),
            }
        }
        // A kind that may not be read cannot be meant; one that did not answer could be.
        errors.sort_by_key(|error| matches!(error, ApiError::Forbidden(_)));
        let in_doubt = errors
            .into_iter()
            .next()
            .filter(|error| found.is_empty() || !matches!(error, ApiError::Forbidden(_)));
        match (found.pop(), in_doubt) {
            (_, Some(error)) => {
                Err(error.into_failure(format!("read {name:?} {}", self.place(scope))))
            }
            (Some(only), None) if found.is_empty() => {
                if let Some(what) = systems::why_not_a_target(&only) {
                    self.ui.note(&format!("{} is {what}.", Target::of(&only)));
                }
                self.ui.learn(&only, only.value());
                Ok(only)
            }
            (Some(last), None) => {
                let names: Vec<_> = found
                    .iter()
                    .chain([&last])
                    .map(|o| format!("{} in {}", Target::of(o), o.namespace()))
                    .collect();
                Err(Failure::new(
                    FailureReason::Other,
                    format!("{name:?} is ambiguous: it could be {}", names.join(" or ")),
                ))
            }
            (None, None) => Err(self.explain_absence(scope, name, served).await),
        }
    }

    /// Like `find`, but a resource that is gone is still found in its records. Then it has no
    /// object.
    pub async fn find_even_deleted(
        &self,
        scope: &Scope,
    ) -> Result<(Target, Option<Object>), Failure> {
        let failure = match self.find(scope).await {
            Ok(object) => return Ok((Target::of(&object), Some(object))),
            Err(failure) if failure.reason == FailureReason::NotFound && !scope.all_namespaces => {
                failure
            }
            Err(failure) => return Err(failure),
        };
        let recorded = |facts: &Facts| {
            let remembered = scope.kinds.iter().filter_map(|kind| {
                let target = Target {
                    resource: kind.resource,
                    namespace: self.namespace.clone(),
                    name: scope.name.clone()?,
                };
                let history =
                    History::load(&target, None, systems::system_of(kind.resource)?, facts);
                history
                    .records()
                    .next_back()
                    .map(|last| (last.time, target))
            });
            remembered.max_by_key(|(time, _)| *time)
        };
        let found = self.decide(Facts::default(), recorded).await;
        found.map(|(_, target)| (target, None)).ok_or(failure)
    }

    pub fn not_served(&self, scope: &Scope) -> Failure {
        let types: Vec<_> = scope
            .custom_kinds()
            .map(|kind| kind.resource.qualified_plural())
            .collect();
        let message = match (self.cluster.api(), scope.kinds_named) {
            (None, _) => format!(
                "the saved objects hold no {} {}",
                types.join(", "),
                self.place(scope)
            ),
            (_, true) => format!(
                "the cluster has no CRD {}: is the operator installed in context {}?",
                types.join(" or "),
                self.context
            ),
            (_, false) => {
                let names: Vec<_> = systems::SYSTEMS
                    .iter()
                    .map(|system| system.name())
                    .collect();
                format!(
                    "context {} has no CRD of any of {}: is it the right cluster?",
                    self.context,
                    names.join(", ")
                )
            }
        };
        Failure::new(FailureReason::NotFound, message)
    }

    async fn explain_absence(&self, scope: &Scope, name: &str, served: bool) -> Failure {
        let kind = match scope.custom_kinds().collect::<Vec<_>>()[..] {
            [only] => only.resource.kind.to_ascii_lowercase(),
            _ => "resource".to_owned(),
        };
        let missing = format!("{kind} {name:?} not found {}", self.place(scope));
        if !served {
            return self.not_served(scope);
        }
        let everything = Scope {
            name: None,
            ..scope.clone()
        };
        let others = join_all(
            scope
                .kinds
                .iter()
                .map(|kind| self.of_kind(&everything, kind)),
        )
        .await;
        let others = || others.iter().flatten().flatten();
        let near = nearest(name, others().map(|other| other.name().to_owned()));
        match others().find(|other| Some(other.name()) == near.as_deref()) {
            Some(near) => Failure::new(
                FailureReason::NotFound,
                format!("{missing}; did you mean {}?", Target::of(near)),
            ),
            None => Failure::new(FailureReason::NotFound, missing).next(Suggestion::program(
                "kubectl",
                ["streamops", "status", "-A"],
            )),
        }
    }
}
