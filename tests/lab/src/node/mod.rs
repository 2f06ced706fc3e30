//! A real node: kubelet, containerd, scheduler, kube-proxy and DNS, sealed in namespaces of their
//! own. Linux only.
//!
//! `cargo lab node` starts a [`Node`] and runs the scenarios in its network. They reach it with
//! [`cluster`], which knows only a kubeconfig, so any other cluster with one node will do.

pub mod flink_images;
pub mod flink_operator;
mod go_operator;
mod image;
mod programs;
mod sealed;
pub mod stand_ins;

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context, Result};

pub use go_operator::GoOperator;
pub use image::{Files, Image, Layer};
pub use sealed::{Node, why_impossible};

use crate::Lab;

/// Names the cluster of the scenarios. `KUBECONFIG` is never used, so that no real cluster is hit
/// by accident.
pub const KUBECONFIG_VARIABLE: &str = "STREAMOPS_NODE_KUBECONFIG";
/// Set only on the lab's own node, to its folder.
const HOME_VARIABLE: &str = "STREAMOPS_NODE_HOME";
/// The node's address. Pods and the API server reach a program in its network there.
pub const ADDRESS: &str = "10.244.0.1";

/// The cluster that the environment names.
pub fn cluster() -> Lab {
    static CLUSTER: LazyLock<Result<Lab>> = LazyLock::new(|| {
        let kubeconfig = variable(KUBECONFIG_VARIABLE).with_context(|| {
            format!("run this with `cargo lab node`, or set {KUBECONFIG_VARIABLE}")
        })?;
        Lab::attach(kubeconfig.as_ref())
    });
    match &*CLUSTER {
        Ok(lab) => lab.clone(),
        Err(error) => panic!("no cluster with a real node: {error:#}"),
    }
}

/// Whether [`cluster`] is the lab's own node, into which [`load`] can put images.
pub fn is_own() -> bool {
    variable(HOME_VARIABLE).is_some()
}

/// Imports images into the lab's own node.
pub fn load(images: &[Image]) -> Result<()> {
    let home =
        variable(HOME_VARIABLE).context("images can be loaded only into the lab's own node")?;
    image::import(&PathBuf::from(home), images)
}

/// An image with BusyBox.
pub fn box_image() -> String {
    variable("STREAMOPS_NODE_BOX_IMAGE").unwrap_or_else(|| image::BOX.into())
}

/// The image of the counter job with this tag.
pub fn counter_image(tag: &str) -> String {
    let repository = variable("STREAMOPS_NODE_COUNTER_IMAGE");
    format!(
        "{}:{tag}",
        repository.as_deref().unwrap_or(flink_images::COUNTER)
    )
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
