//! The driver: gathers the facts that decisions ask for, takes their steps, and follows what comes of them.

mod assignment;
mod conclude;
mod diff;
mod dump;
mod execute;
mod follow;
mod for_git;
mod gate;
mod gather;
mod guards;
mod ledger;
mod observer;
mod propose;
mod reads;
mod record;
mod rerun;
mod select;
mod sequence;
mod shared;
mod survey;
mod walk;
mod watch;
mod waves;
mod wish;

pub use assignment::Assignment;
pub use diff::DiffRange;
pub use gate::{Gate, Goal};
pub use select::Scope;
pub use survey::Survey;
pub use waves::Batch;
pub use wish::{Changes, DryRun, Wish, WriteOptions};

use crate::cluster::{ApiServer, Cluster};
use crate::model::{Failure, FailureReason, Resource, Tolerance};
use crate::output::Ui;
use crate::storage::Storage;
use crate::systems::{self, System};

pub struct Driver<'u> {
    pub ui: &'u Ui,
    pub cluster: Cluster,
    pub storage: Storage,
    pub context: String,
    pub namespace: String,
    /// The kubeconfig's name for the user, for a server that will not say who we are.
    pub local_user: String,
    pub field_manager: String,
    pub user: tokio::sync::OnceCell<Option<String>>,
    pub tolerance: Tolerance,
}

impl Driver<'_> {
    /// Lets no single request outlast a command's `--timeout`, whatever `--request-timeout` allows.
    pub fn limit_requests(&mut self, timeout: std::time::Duration) {
        if let Cluster::Live(api) = &mut self.cluster {
            api.patience = timeout.max(observer::SHORTEST_LOOK);
        }
    }

    fn api(&self) -> Result<&ApiServer, Failure> {
        self.cluster
            .api()
            .ok_or_else(|| Failure::usage("this needs a cluster: saved objects never change"))
    }

    async fn user(&self) -> Option<String> {
        let ask = async || {
            let known = self.cluster.api()?.who_am_i().await;
            known.or_else(|| Some(self.local_user.clone()).filter(|name| !name.is_empty()))
        };
        self.user.get_or_init(ask).await.clone()
    }
}

fn system_of(resource: Resource) -> Result<&'static dyn System, Failure> {
    systems::system_of(resource).ok_or_else(|| {
        Failure::new(
            FailureReason::Other,
            format!("{} is not supported", resource.kind),
        )
    })
}
