//! The connections and settings that every command runs with.

use crate::cluster::zookeeper::ZooKeeper;
use crate::cluster::{ApiServer, Cluster};
use crate::model::{Failure, Tolerance};
use crate::output::Ui;
use crate::storage::Storage;

/// What a command talks to. The other files of `driver/` add its methods.
pub struct Driver<'u> {
    pub ui: &'u Ui,
    pub cluster: Cluster,
    pub storage: Storage,
    pub zookeeper: ZooKeeper,
    /// The kubeconfig's name for the cluster, for messages.
    pub context: String,
    pub namespace: String,
    /// The kubeconfig's name for the user, for a server that will not say who we are.
    pub local_user: String,
    pub field_manager: String,
    /// The server's name for the user, once it has been asked.
    pub user: tokio::sync::OnceCell<Option<String>>,
    pub tolerance: Tolerance,
}

impl Driver<'_> {
    pub(super) fn api(&self) -> Result<&ApiServer, Failure> {
        self.cluster.api().ok_or_else(|| {
            Failure::usage("this needs a cluster: what --from-dump reads never changes")
        })
    }

    pub(super) async fn user(&self) -> Option<String> {
        let ask = async || {
            let known = self.cluster.api()?.who_am_i().await;
            known.or_else(|| Some(self.local_user.clone()).filter(|name| !name.is_empty()))
        };
        self.user.get_or_init(ask).await.clone()
    }
}
