//! A stand-in for a GitOps controller that corrects drift. It has no Git, and reads no Application
//! or Kustomization.

use anyhow::Result;
use serde_json::Value;

use crate::{Context, Kind, Object, StandIn};

/// Applies one manifest again, under a controller's field manager, whenever the live spec differs
/// from it.
pub struct SelfHealer {
    pub manager: &'static str,
    pub kind: Kind,
    pub manifest: Value,
}

impl StandIn for SelfHealer {
    fn watches(&self) -> Vec<Kind> {
        vec![self.kind]
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        if cx
            .get(self.kind, self.manifest.name())
            .is_none_or(|live| live["spec"] != self.manifest["spec"])
        {
            cx.api().apply_as(self.manager, &self.manifest)?;
        }
        Ok(())
    }
}
