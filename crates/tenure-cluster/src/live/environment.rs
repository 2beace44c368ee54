//! The environment variables and paths that lead to a cluster. They are plain data, so that tests never see the user's
//! own.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Default)]
pub(super) struct Environment {
    pub variables: HashMap<OsString, OsString>,
    pub home: Option<PathBuf>,
    /// Where a pod finds its token, namespace and certificate authority.
    pub service_account: PathBuf,
}

impl Environment {
    pub fn of_process() -> Self {
        Self {
            variables: std::env::vars_os().collect(),
            home: std::env::home_dir(),
            service_account: "/var/run/secrets/kubernetes.io/serviceaccount".into(),
        }
    }

    /// A variable that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.variables.get(&OsString::from(name)).filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.variable(name)?.to_str()
    }
}
