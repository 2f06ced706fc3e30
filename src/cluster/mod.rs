//! All that knows the API server, and the saved objects that can stand in for it.

mod api;
mod changes;
pub mod connect;
pub mod dump;
mod error;
mod list;
mod requests;
mod saved;
mod shared_list;
mod watch;
pub mod zookeeper;

pub use api::ApiServer;
pub use changes::Change;
pub use error::ApiError;
pub use saved::Saved;
pub use shared_list::SharedList;

use crate::model::{Fact, Object, Resource, Selection};

/// Where reads get their objects.
pub enum Cluster {
    Live(ApiServer),
    Saved(Saved),
}

impl Cluster {
    pub async fn objects(&self, selection: &Selection) -> Result<Vec<Object>, ApiError> {
        match self {
            Cluster::Live(api) => api.objects(selection).await,
            Cluster::Saved(saved) => saved.objects(selection),
        }
    }

    /// Like `objects`, one at a time, so that a long list is never in memory whole.
    pub async fn each(
        &self,
        selection: &Selection,
        mut visit: impl AsyncFnMut(Object),
    ) -> Result<(), ApiError> {
        match self {
            Cluster::Saved(saved) => {
                for object in saved.each(selection)? {
                    visit(object?).await;
                    // Nothing here waits for a server, and a signal must still be heard.
                    tokio::task::yield_now().await;
                }
            }
            Cluster::Live(api) if (api.view_of)(selection.resource).is_some() => {
                for object in api.objects(selection).await? {
                    visit(object).await;
                }
            }
            Cluster::Live(api) => {
                let parse_and_visit = async |item: &str| {
                    visit(api::parse(selection.resource, item.as_bytes())?).await;
                    Ok(())
                };
                api.each_item(selection, parse_and_visit).await?;
            }
        }
        Ok(())
    }

    /// Whether a type that may not be listed exists at all. True when that cannot be told either.
    pub async fn serves(&self, resource: Resource) -> bool {
        match self {
            Cluster::Live(api) => api.serves(resource).await,
            Cluster::Saved(_) => true,
        }
    }

    /// The time to judge by: the API server's, or that of a dump.
    pub fn now(&self) -> jiff::Timestamp {
        match self {
            Cluster::Live(api) => api.clock.now(),
            Cluster::Saved(saved) => saved.time().unwrap_or_else(jiff::Timestamp::now),
        }
    }

    /// What was replied when a dump was taken. `call` is its key there.
    pub fn saved_reply(&self, call: &str) -> Fact<&str> {
        let reply = self.saved().and_then(|saved| saved.reply(call));
        reply.unwrap_or_else(|| {
            Fact::Unknown("with --from-dump there is no cluster to ask".to_owned())
        })
    }

    pub fn saved(&self) -> Option<&Saved> {
        match self {
            Cluster::Live(_) => None,
            Cluster::Saved(saved) => Some(saved),
        }
    }

    pub fn api(&self) -> Option<&ApiServer> {
        match self {
            Cluster::Live(api) => Some(api),
            Cluster::Saved(_) => None,
        }
    }
}
