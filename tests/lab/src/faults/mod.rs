//! Things to put between the plugin and the API server, on loopback: a proxy that injects faults,
//! and a slow link.

mod call;
mod link;
mod proxy;

use std::path::PathBuf;

use anyhow::Result;

pub use call::Call;
pub use link::SlowLink;
pub use proxy::{Proxy, Treatment};

use crate::{Lab, User};

/// The same user, with a kubeconfig that leads to another port. The lab's certificates name no
/// port.
fn rerouted(lab: &Lab, user: &User, port: u16) -> Result<User> {
    let config = std::fs::read_to_string(&user.kubeconfig)?;
    let kubeconfig: PathBuf = lab
        .folder()
        .join(format!("{}-via-{port}.kubeconfig", user.name));
    std::fs::write(
        &kubeconfig,
        config.replace(lab.server(), &format!("https://127.0.0.1:{port}")),
    )?;
    Ok(User {
        kubeconfig,
        ..user.clone()
    })
}

fn address_of(lab: &Lab) -> String {
    lab.server().trim_start_matches("https://").to_owned()
}
