//! The plugin connects wherever kubectl does. Most tests run real kubectl beside it on the same
//! kubeconfig.

mod credentials;
mod kubeconfig;
pub mod servers;
mod transport;

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};

use streamops_lab::object::merged;

use crate::support::*;

/// A namespace, a folder of files, and the environment in which the plugin and kubectl are both
/// run.
struct Desk {
    namespace: Namespace,
    env: Vec<(&'static str, String)>,
}

impl Desk {
    /// `KUBECONFIG` names the file `config`, which logs in as the namespace's administrator.
    fn new() -> Self {
        let desk = Self {
            namespace: namespace(),
            env: Vec::new(),
        };
        desk.write("ca.crt", desk.lab().authority_pem());
        desk.configure(json!({}), json!({"token": desk.token()}));
        let config = desk.path("config");
        desk.env("KUBECONFIG", &config)
    }

    fn lab(&self) -> &Lab {
        self.namespace.lab()
    }

    fn token(&self) -> &str {
        &self.namespace.admin().token
    }

    fn env(mut self, name: &'static str, value: &str) -> Self {
        self.env.push((name, value.into()));
        self
    }

    fn path(&self, name: &str) -> String {
        self.namespace.folder().join(name).display().to_string()
    }

    /// Writes a file, executable so that it can be a credential plugin, and gives its path.
    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
        self.path(name)
    }

    /// A kubeconfig for the lab, with `cluster` merged into its cluster entry. Its one context is
    /// `main`.
    fn kubeconfig(&self, cluster: Value, user: Value) -> Value {
        let cluster = merged(
            json!({"server": self.lab().server(), "certificate-authority": "ca.crt"}),
            cluster,
        );
        let context = json!({"cluster": "lab", "user": "me", "namespace": self.namespace.name()});
        json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "main",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "me", "user": user}],
            "contexts": [{"name": "main", "context": context}],
        })
    }

    fn configure(&self, cluster: Value, user: Value) {
        self.write("config", self.kubeconfig(cluster, user).to_string());
    }

    fn plugin(&self, words: &str) -> Outcome {
        self.env
            .iter()
            .fold(Plugin::offline(words), |plugin, (name, value)| {
                plugin.env(name, value)
            })
            .run()
    }

    /// One list request.
    fn status(&self, flags: &str) -> Outcome {
        self.plugin(&format!("status risingwaves {flags}"))
    }

    /// What kubectl says about the same list, if it fails.
    fn kubectl_error(&self, flags: &str) -> Option<String> {
        let list = format!(
            "/apis/risingwave.risingwavelabs.com/v1alpha1/namespaces/{}/risingwaves",
            self.namespace.name()
        );
        let output = Command::new(self.lab().kubectl())
            .args(["get", "--raw", &list])
            .args(shlex::split(flags).unwrap())
            .env_clear()
            .env("HOME", self.path("home"))
            .envs(self.env.iter().cloned())
            .output()
            .unwrap();
        (!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into())
    }

    #[track_caller]
    fn both_connect(&self, flags: &str) -> Outcome {
        assert_eq!(self.kubectl_error(flags), None, "kubectl {flags}");
        self.status(&format!("{flags} -v=6"))
            .succeeds()
            .stderr_has("risingwaves")
            .never_says(self.token())
    }

    #[track_caller]
    fn both_fail(&self, flags: &str, our_message: &str) -> Outcome {
        assert!(
            self.kubectl_error(flags).is_some(),
            "kubectl {flags} succeeds"
        );
        self.status(flags)
            .exits(1)
            .stderr_has(our_message)
            .never_says(self.token())
    }
}
