//! RisingWave's finding codes.

crate::finding_codes! {
    PAUSED = "reconcile-paused": "The RisingWave carries the pause annotation, so the operator neither repairs it nor applies a change.";
    NO_META = "no-meta": "No meta node runs or is being started, so the database is down.";
    TWO_METAS = "two-metas": "A meta Deployment from before operator v0.2.5 runs beside the meta StatefulSet, behind the same Service.";
    LEFTOVER_META = "leftover-meta": "A stopped meta workload is left from a migration that has not been finished.";
    NOT_APPLIED = "not-applied": "The operator has seen the spec but has not written it to a workload. If that lasts, the write is being rejected, which only the operator's log shows.";
    WORKLOAD_DRIFTED = "workload-drifted": "A workload was changed by hand. The operator leaves it so until the next change of the spec.";
    ROLLOUT_BLOCKED = "rollout-blocked": "An `OrderedReady` StatefulSet waits for an outdated pod that is not ready, and will not replace it.";
    PROGRESS_DEADLINE = "progress-deadline": "A Deployment made no progress within its deadline, or a migration's new meta was not ready in time.";
    MIXED_IMAGES = "mixed-images": "Some groups have an image of their own.";
    VOLATILE_META_STORE = "memory-meta-store": "The meta store lives in the meta pod. Restarting it loses the catalog, and with it the use of all data.";
    VOLATILE_STATE_STORE = "memory-state-store": "The state store lives in the compute pods. Restarting them loses the data.";
    STORE_IMMUTABLE = "store-immutable": "The change names another meta store, state store or secret store key, in the spec or in meta's `env`. No data moves with it.";
    STORE_VOLUME_CHANGED = "store-volume-changed": "A SQLite or local-disk store would be on another volume, or on none. No data moves with it, and RisingWave would start empty.";
    REPLICAS_LOCKED = "replicas-locked": "A RisingWaveScaleView holds this group's replicas, and the operator's webhook rejects another count.";
    OLD_SHAPE_WINS = "old-shape-wins": "The spec has both `global.image` and `image`, and the operator copies the first over the second.";
    GROUP_LEFT_BEHIND = "group-left-behind": "A group has an image of its own and would stay on it, so two versions would run together.";
    SKIPPED_MINOR = "skipped-minor-versions": "The upgrade passes over minor versions. RisingWave's maintainers advise one at a time.";
    ETCD_UNSUPPORTED = "etcd-unsupported": "RisingWave 2.1 and later cannot use an etcd meta store. The metadata must be copied to a SQL store first.";
    META_BACKUP = "meta-backup-needed": "A newer meta may change the meta store for good, and nothing backs it up by itself.";
    META_STORE_MIGRATED = "meta-store-migrated": "A newer meta may have started on the meta store. An older one may then not start, or may damage it, unless a meta backup is restored too. Between patch releases with the same migrations it is a warning.";
    VERSION_UNKNOWN = "version-unknown": "An image's tag is no release number, so the rules for versions could not be applied.";
    NOT_AN_IMAGE_CHANGE = "not-an-image-change": "The last change left the images alone, and a rollback of RisingWave restores only images.";
    RELEASE_UNFINISHED = "helm-release-unfinished": "The last Helm command on a chart's release has failed, or has not ended.";
    RECOVERY_FAILING = "recovery-failing": "The pods are ready, but meta's metrics show that it keeps failing to recover streaming.";
    MIGRATION_NEEDED = "meta-migration-needed": "Meta runs as a Deployment. Operator v0.2.5 and later would start a second meta beside it.";
    MIGRATION_OPEN = "meta-migration-open": "`migrate meta` has begun on this cluster and is not finished.";
    MIGRATION_FAILED = "meta-migration-failed": "The new meta did not come up. The message says whether the old one is back.";
    MIGRATION_IRREVERSIBLE = "meta-migration-irreversible": "The old meta workload has been deleted, so the migration can only be finished.";
    META_OUTAGE = "meta-outage": "The database is down from when the old meta stops until the new one has recovered.";
    CLAIM_RETENTION = "claim-retention": "What happens to the meta StatefulSet's volume claims when it is deleted or scaled down.";
    OPERATOR_TOO_OLD = "operator-too-old": "The running operator cannot do what this step needs.";
    OPERATOR_TOO_NEW = "operator-too-new": "Operators after v0.2.5 give meta other arguments, which the RisingWave image may not know.";
    OPERATOR_UNKNOWN = "operator-unknown": "The operator's pods could not be found or read, or their image tag is no release number.";
    OPERATOR_DOWN = "operator-down": "The operator has no ready pod, or its webhook does not answer.";
    OPERATOR_BREAKING = "operator-breaking-change": "The operator release asked about needs a manual step for this cluster.";
}
