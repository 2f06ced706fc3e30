//! Finding codes for resources that Argo CD, Flux or Helm deploys.

crate::finding_codes! {
    GITOPS_WILL_REVERT = "gitops-will-revert": "Argo CD or Flux will undo a live change. Commit the change instead (`--dry-run -o patch` prints it), or pause the owner first.";
    GITOPS_MAY_REVERT = "gitops-may-revert": "Argo CD or Flux deploys the resource, and its settings cannot be read from here, so it may undo a live change.";
    GITOPS_OWNED = "gitops-owned": "Argo CD or Flux deploys the resource but does not correct drift now. The change lasts until its next sync.";
    GITOPS_PARENT = "gitops-parent": "The Argo CD Application is itself managed by something that would turn its syncing back on.";
    HELM_OWNED = "helm-owned": "Helm deployed the resource. Helm 3 leaves a live change in place, even in a rollback; the server-side apply of Helm 4 conflicts with it.";
    COMMIT_INSTEAD = "commit-instead": "The command that prints the change as a patch for Git, and writes nothing.";
    SYNC_BACK_LOSES_STATE = "sync-back-loses-state": "Going back to the owner's copy of the spec would do more than undo the change: it would rewind the job's state.";
}
