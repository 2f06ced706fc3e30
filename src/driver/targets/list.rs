//! Lists every resource of a set, through whichever API versions and namespaces answer.

use super::scope::{Scope, is_derived};
use crate::cluster::{ApiError, Cluster};
use crate::driver::handle::Driver;
use crate::model::{Failure, FailureReason, Object, Resource, Selection, Skipped, resources};

/// Where the lists of a set come from. A dump puts itself in between, so that it holds just what a
/// later read will ask.
pub trait Lister {
    async fn list(
        &self,
        selection: &Selection,
        visit: impl AsyncFnMut(Object),
    ) -> Result<(), ApiError>;
}

impl Lister for Cluster {
    async fn list(
        &self,
        selection: &Selection,
        visit: impl AsyncFnMut(Object),
    ) -> Result<(), ApiError> {
        self.each(selection, visit).await
    }
}

impl Driver<'_> {
    /// Visits every resource in scope, and says what could not be looked at. Fails when nothing
    /// could.
    pub async fn list_targets(
        &self,
        lister: &impl Lister,
        scope: &Scope,
        mut visit: impl AsyncFnMut(Object),
    ) -> Result<Vec<Skipped>, Failure> {
        let mut missing: Vec<&Scope> = scope.members.iter().collect();
        let mut visit = async |object: Object| {
            missing.retain(|member| !member.names(&object));
            if scope.admits(&object) {
                visit(object).await;
            }
        };
        let (mut skipped, mut first_error, mut answered) = (Vec::new(), None, false);
        for kind in scope.custom_kinds() {
            for resource in kind.versions() {
                match lister
                    .list(&self.selection(scope, resource), &mut visit)
                    .await
                {
                    Ok(()) => answered = true,
                    Err(ApiError::NotServed | ApiError::NotSaved) => continue,
                    Err(ApiError::Forbidden(_)) if !self.cluster.serves(resource).await => continue,
                    Err(error @ ApiError::Forbidden(_)) if scope.all_namespaces => {
                        answered |= self
                            .list_by_namespace(lister, scope, resource, &mut visit, &mut skipped)
                            .await;
                        first_error.get_or_insert(error);
                    }
                    Err(error @ ApiError::Forbidden(_)) => {
                        skipped.push(self.skip(scope, resource, "listing them is forbidden"));
                        first_error.get_or_insert(error);
                    }
                    Err(error) => {
                        return Err(
                            error.into_failure(format!("list {}", self.selection(scope, resource)))
                        );
                    }
                }
                break;
            }
        }
        for kind in scope.kinds.iter().filter(|kind| is_derived(kind)) {
            let selection = self.selection(scope, kind.resource);
            let visit = async |object| {
                answered = true;
                visit(object).await;
            };
            // Few clusters have any, so a role that was made for the others need not allow this.
            match lister.list(&selection, visit).await {
                Ok(()) | Err(ApiError::Forbidden(_) | ApiError::NotServed | ApiError::NotSaved) => {
                }
                Err(error) => return Err(error.into_failure(format!("list {selection}"))),
            }
        }
        let missing = missing.first().and_then(|member| member.name.as_ref());
        match first_error {
            None if answered && let Some(name) = missing => Err(Failure::new(
                FailureReason::NotFound,
                format!("{name:?} not found {}", self.place(scope)),
            )),
            _ if answered => Ok(skipped),
            Some(error) => Err(error.into_failure(format!("list anything {}", self.place(scope)))),
            None => Err(self.not_served(scope)),
        }
    }

    /// For a user who may not list across the cluster. Whether any namespace answered.
    async fn list_by_namespace(
        &self,
        lister: &impl Lister,
        scope: &Scope,
        resource: Resource,
        visit: &mut impl AsyncFnMut(Object),
        skipped: &mut Vec<Skipped>,
    ) -> bool {
        let mut namespaces = Vec::new();
        let note = async |namespace: Object| namespaces.push(namespace.name().to_owned());
        if lister
            .list(&Selection::everywhere(resources::NAMESPACES), note)
            .await
            .is_err()
        {
            let reason = format!(
                "listing them across namespaces is forbidden, so only {} was tried",
                self.namespace
            );
            skipped.push(self.skip(scope, resource, &reason));
            namespaces = vec![self.namespace.clone()];
        }
        let mut answered = false;
        let mut hidden = Vec::new();
        for namespace in namespaces {
            let selection = Selection {
                namespace: Some(namespace),
                ..self.selection(scope, resource)
            };
            match lister.list(&selection, &mut *visit).await {
                Ok(()) => answered = true,
                Err(ApiError::NotServed) => return answered,
                Err(error) => {
                    let reason = if matches!(error, ApiError::Forbidden(_)) {
                        "listing them is forbidden".to_owned()
                    } else {
                        error.to_string()
                    };
                    hidden.push(Skipped {
                        namespace: selection.namespace,
                        ..self.skip(scope, resource, &reason)
                    });
                }
            }
        }
        skipped.extend(hidden);
        answered
    }

    pub fn skip(&self, scope: &Scope, resource: Resource, reason: &str) -> Skipped {
        let namespace = self.selection(scope, resource).namespace;
        Skipped {
            kind: resource.kind.to_owned(),
            namespace,
            name: None,
            reason: reason.to_owned(),
        }
    }
}
