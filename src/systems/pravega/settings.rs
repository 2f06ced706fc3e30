//! Rules for what may change beside the version. Some are the webhooks' own, since a webhook may be
//! off, and the others protect the data.

use serde_json::Value;

use super::product::{Part, Path, Product};
use super::{codes, spec};
use crate::model::{Finding, json};

const CACHE_SIZE: &str = "pravegaservice.cache.size.max";
const LOG_STORE: &[&str] = &[
    "pravegaservice.dataLog.impl.name",
    "pravegaservice.dataLogImplementation",
];
const LONG_TERM_STORE: &[&str] = &[
    "pravegaservice.storage.impl.name",
    "pravegaservice.storageImplementation",
];
const DISCARD: &[&str] = &[
    "storageextra.noOp.mode.enable",
    "storageextra.storageNoOpMode",
];

/// Options that say how existing data is laid out, each under its present and earlier names.
fn fixed_options(product: Product) -> &'static [&'static [&'static str]] {
    match product {
        Product::Pravega => &[
            &["controller.container.count", "controller.containerCount"],
            &[
                "pravegaservice.container.count",
                "pravegaservice.containerCount",
            ],
            &["bookkeeper.ledger.path", "bookkeeper.bkLedgerPath"],
            &[
                "controller.retention.bucket.count",
                "controller.retention.bucketCount",
            ],
            &[
                "controller.watermarking.bucket.count",
                "controller.watermarking.bucketCount",
            ],
            LOG_STORE,
            LONG_TERM_STORE,
            DISCARD,
        ],
        Product::BookKeeper => &[
            &["journalDirectories"],
            &["ledgerDirectories"],
            &["indexDirectories"],
            &["useHostNameAsBookieID"],
        ],
    }
}

/// The first of `names` that is set, with its value.
fn option<'s>(
    product: Product,
    spec: &'s Value,
    names: &[&'static str],
) -> Option<(&'static str, &'s str)> {
    names
        .iter()
        .find_map(|name| Some((*name, product.option(spec, name)?)))
}

/// What speaks against going `from` one spec `to` another.
pub fn objections(product: Product, from: &Value, to: &Value) -> Vec<Finding> {
    let mut findings: Vec<_> = fixed_options(product)
        .iter()
        .filter_map(|names| fixed_option(product, from, to, names))
        .collect();
    if product == Product::BookKeeper {
        findings.extend(moved_subfolders(from, to));
    }
    findings.extend(moved_storage(from, to));
    if let Some(bookies) = removed_bookies(product, from, to) {
        let message = format!(
            "the operator deletes {bookies} without first copying their ledgers to other bookies"
        );
        findings.push(Finding::acceptable_blocker(codes::BOOKIES_REMOVED, message));
    }
    if product == Product::Pravega {
        // Older operators lack these rules, so a cluster may be living with a breach. Only a breach
        // that the change brings in blocks it.
        let rules: [fn(&Value) -> Option<&'static str>; 3] =
            [memory_breach, quorum_breach, authentication_breach];
        for rule in rules {
            if let Some(breach) = rule(to)
                && rule(from) != Some(breach)
            {
                findings.push(Finding::acceptable_blocker(codes::INVALID_SETTINGS, breach));
            }
        }
    }
    findings
}

fn fixed_option(
    product: Product,
    from: &Value,
    to: &Value,
    names: &[&'static str],
) -> Option<Finding> {
    let unless_default = |name: &str, how: &str, value: &str| {
        let message = format!(
            "the option {name} would be {how}, which changes the data layout unless {value} is \
             its default"
        );
        Some(Finding::acceptable_blocker(codes::FIXED_OPTION, message))
    };
    match (option(product, from, names), option(product, to, names)) {
        (Some((_, old)), Some((name, new))) if old != new => {
            let message = format!(
                "the option {name} cannot change from {old} to {new}: existing data is laid out \
                 by it"
            );
            Some(Finding::hard_blocker(codes::FIXED_OPTION, message))
        }
        (Some((name, old)), None) => unless_default(name, "removed", old),
        (None, Some((name, new))) => unless_default(name, "added", new),
        _ => None,
    }
}

/// With several directories of a kind, each is mounted from a subfolder of the bookie's volume, whose
/// name begins with the kind's `SubPath` option.
fn moved_subfolders(from: &Value, to: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    for kind in ["ledger", "journal", "index"] {
        let name = format!("{kind}SubPath");
        let [old, new] =
            [from, to].map(|spec| Product::BookKeeper.option(spec, &name).unwrap_or(kind));
        let directories = Product::BookKeeper.option(from, &format!("{kind}Directories"));
        if old != new && directories.is_some_and(|list| list.contains(',')) {
            let message = format!(
                "the option {name} cannot change from {old} to {new}: the bookies would start on empty folders"
            );
            findings.push(Finding::hard_blocker(codes::FIXED_OPTION, message));
        }
    }
    findings
}

fn moved_storage(from: &Value, to: &Value) -> Vec<Finding> {
    const PLACES: [Path; 4] = [
        &["zookeeperUri"],
        &["bookkeeperUri"],
        &["pravega", "longtermStorage"],
        &["pravega", "tier2"],
    ];
    let location = |spec: &Value, path| {
        let mut location = json::get(spec, path)?.clone();
        json::remove(&mut location, &["ecs", "credentials"]);
        json::remove(&mut location, &["hdfs", "replicationFactor"]);
        json::simplify(&mut location);
        Some(location)
    };
    let moved = PLACES
        .into_iter()
        .filter(|path| location(from, path).is_some_and(|old| location(to, path) != Some(old)));
    let finding = |path: Path| {
        let message = format!(
            "spec.{} would change, and the operator moves no data",
            path.join(".")
        );
        Finding::acceptable_blocker(codes::STORAGE_MOVED, message)
    };
    moved.map(finding).collect()
}

/// What a lower number of bookies discards, in words.
pub fn removed_bookies(product: Product, from: &Value, to: &Value) -> Option<String> {
    let before = product.replicas(Part::Bookie, from)?;
    let removed = before
        .checked_sub(product.replicas(Part::Bookie, to).unwrap_or(0))
        .filter(|removed| *removed > 0)?;
    Some(format!("the volumes of {removed} of the {before} bookies"))
}

/// The option that makes Pravega lose data with its pods, as `name=value`.
pub fn volatile_store(spec: &Value) -> Option<String> {
    let is = |names, bad: &str| {
        option(Product::Pravega, spec, names).filter(|(_, value)| value.eq_ignore_ascii_case(bad))
    };
    let found = is(LOG_STORE, "INMEMORY")
        .or(is(LONG_TERM_STORE, "INMEMORY"))
        .or(is(DISCARD, "true"));
    found.map(|(name, value)| format!("{name}={value}"))
}

/// A segment store's memory settings, in bytes.
struct Memory {
    limit: Option<f64>,
    heap: Option<f64>,
    direct: Option<f64>,
    cache: Option<f64>,
}

impl Memory {
    fn of(spec: &Value) -> Self {
        let flags =
            json::get(spec, &["pravega", "segmentStoreJVMOptions"]).and_then(Value::as_array);
        let flag = |prefix: &str| {
            let size = flags?
                .iter()
                .rev()
                .find_map(|flag| flag.as_str()?.strip_prefix(prefix))?
                .to_ascii_uppercase();
            spec::quantity(&format!("{size}i").into()).or_else(|| size.parse().ok())
        };
        Self {
            limit: json::get(
                spec,
                &["pravega", "segmentStoreResources", "limits", "memory"],
            )
            .and_then(spec::quantity),
            heap: flag("-Xmx"),
            direct: flag("-XX:MaxDirectMemorySize="),
            cache: json::get(spec, &["pravega", "options", CACHE_SIZE]).and_then(spec::quantity),
        }
    }
}

/// The memory settings that Pravega 0.7 needs and `spec` lacks.
pub fn missing_memory_settings(spec: &Value) -> Vec<&'static str> {
    let Memory {
        heap,
        direct,
        cache,
        ..
    } = Memory::of(spec);
    let all = [
        (heap, "-Xmx"),
        (direct, "-XX:MaxDirectMemorySize"),
        (cache, CACHE_SIZE),
    ];
    all.into_iter()
        .filter(|(size, _)| size.is_none())
        .map(|(_, name)| name)
        .collect()
}

fn memory_breach(spec: &Value) -> Option<&'static str> {
    let memory = Memory::of(spec);
    if let (Some(limit), Some(heap), Some(direct)) = (memory.limit, memory.heap, memory.direct)
        && heap + direct >= limit
    {
        return Some(
            "the segment stores' -Xmx and -XX:MaxDirectMemorySize together must be below their \
             memory limit",
        );
    }
    if let (Some(direct), Some(cache)) = (memory.direct, memory.cache)
        && cache >= direct
    {
        return Some(
            "pravegaservice.cache.size.max must be below the segment stores' \
             -XX:MaxDirectMemorySize",
        );
    }
    if missing_memory_settings(spec).is_empty() {
        return None;
    }
    Some(
        "the segment stores need -Xmx, -XX:MaxDirectMemorySize and the option \
         pravegaservice.cache.size.max",
    )
}

fn quorum_breach(spec: &Value) -> Option<&'static str> {
    let option = |name: &str| {
        Product::Pravega
            .option(spec, &format!("bookkeeper.{name}"))
            .filter(|text| !text.is_empty())
    };
    let size = |name| option(name).map_or(Ok(3), str::parse::<u32>);
    match (
        size("ensemble.size"),
        size("write.quorum.size"),
        size("ack.quorum.size"),
    ) {
        (Ok(ensemble), Ok(write), Ok(ack)) if ensemble < write || write < ack => Some(
            "BookKeeper's sizes must keep the order ensemble >= write quorum >= ack quorum; each \
             defaults to 3",
        ),
        (Ok(1), Ok(_), Ok(_))
            if option("write.quorum.racks.minimumCount.enable") == Some("true") =>
        {
            Some("an ensemble of 1 cannot have bookkeeper.write.quorum.racks.minimumCount.enable")
        }
        (Ok(_), Ok(_), Ok(_)) => None,
        _ => Some("BookKeeper's ensemble and quorum sizes must be whole numbers"),
    }
}

fn authentication_breach(spec: &Value) -> Option<&'static str> {
    let value =
        |names: [&'static str; 2]| option(Product::Pravega, spec, &names).map(|(_, value)| value);
    let is_enabled = json::get(spec, &["authentication", "enabled"]) == Some(&Value::Bool(true));
    let in_stores = value([
        "autoScale.controller.connect.security.auth.enable",
        "autoScale.authEnabled",
    ]) == Some("true");
    let controller_key = value([
        "controller.security.auth.delegationToken.signingKey.basis",
        "controller.auth.tokenSigningKey",
    ]);
    let store_key = value([
        "autoScale.security.auth.token.signingKey.basis",
        "autoScale.tokenSigningKey",
    ]);
    if is_enabled != in_stores {
        Some(
            "spec.authentication.enabled and the option \
             autoScale.controller.connect.security.auth.enable must agree",
        )
    } else if is_enabled && (controller_key.is_none() || controller_key != store_key) {
        Some(
            "with authentication, controllers and segment stores need one and the same token \
             signing key",
        )
    } else {
        None
    }
}
