//! One user in one namespace, with a home folder of their own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use std::{env, fs};

use serde_json::json;

use crate::{Api, Grant, Lab, Network, Proxy, Request, audit, control_plane, network, rbac};

/// Runs programs against a lab. They see nothing of the real user's environment but `PATH`.
pub struct Session<'lab> {
    pub(crate) lab: &'lab Lab,
    home: PathBuf,
    token: String,
    pub user: String,
    pub namespace: String,
}

impl<'lab> Session<'lab> {
    pub(crate) fn new(lab: &'lab Lab, user: &str, namespace: &str) -> Self {
        Self::with_token(lab, user, control_plane::token(user), namespace)
    }

    fn with_token(lab: &'lab Lab, user: &str, token: String, namespace: &str) -> Self {
        // A colon would split `KUBECONFIG` into several paths.
        let home = lab.site.folder.join("homes").join(namespace).join(user.replace(':', "_"));
        fs::create_dir_all(&home).unwrap();
        let session = Self { lab, home, token, user: user.into(), namespace: namespace.into() };
        lab.site.write_kubeconfig(&session.kubeconfig(), user, &session.token, namespace).unwrap();
        session
    }

    /// The user who may get and list everything, in the same namespace.
    pub fn reader(&self) -> Self {
        Self::new(self.lab, "reader", &self.namespace)
    }

    /// An existing user, in the same namespace.
    pub fn as_user(&self, user: &str) -> Self {
        Self::new(self.lab, user, &self.namespace)
    }

    /// A new user with just these rights, in the same namespace.
    pub fn user_with(&self, grants: &[Grant]) -> Self {
        let user = self.lab.spare_user();
        rbac::grant(self.lab.api(), &user, grants);
        Self::new(self.lab, &user, &self.namespace)
    }

    /// An existing ServiceAccount, in its own namespace, with a token that the server issues for a day.
    #[track_caller]
    pub fn service_account(&self, namespace: &str, name: &str) -> Session<'lab> {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token");
        let issued = self.lab.api().create(&path, &json!({"spec": {"expirationSeconds": 86_400}})).unwrap();
        let token = issued["status"]["token"].as_str().unwrap().into();
        Self::with_token(self.lab, &format!("system:serviceaccount:{namespace}:{name}"), token, namespace)
    }

    /// This user's bearer token.
    pub fn token(&self) -> String {
        self.token.clone()
    }

    /// A way to the API server, as this user, that a test can break.
    pub fn proxy(&self) -> Proxy {
        Proxy::start(self).unwrap()
    }

    /// Sends the user's commands this way, and gives the address that they now reach.
    pub fn connect_through(&self, network: Network) -> String {
        let (site, credentials) = (&self.lab.site, json!({"token": self.token}));
        let server = format!(
            "https://{}",
            network::relay(site.server.trim_start_matches("https://"), network).unwrap()
        );
        let cluster = json!({"server": server, "certificate-authority": site.certificate()});
        site.write_kubeconfig_for(&self.kubeconfig(), &cluster, &self.user, &credentials, &self.namespace)
            .unwrap();
        server
    }

    /// The API server's address, and the file of its certificate.
    pub fn server(&self) -> (&str, PathBuf) {
        (&self.lab.site.server, self.lab.site.certificate())
    }

    /// Every request that this user has made. Those of `admin` and of ServiceAccounts are not logged,
    /// and `reader` is shared.
    pub fn requests(&self) -> Vec<Request> {
        audit::requests(&self.lab.site.folder, &self.user)
    }

    /// Those of [`Session::requests`] that are no reads, dry runs included. A rules review is a read that is sent as a
    /// POST. Even a user with wide rights may send one, since a server that has just started can refuse a request.
    pub fn writes(&self) -> Vec<Request> {
        let is_read = |request: &Request| {
            ["get", "list", "watch"].contains(&request.verb.as_str())
                || request.uri.ends_with("/selfsubjectrulesreviews")
        };
        self.requests().into_iter().filter(|request| !is_read(request)).collect()
    }

    /// Direct requests as this user.
    pub fn api(&self) -> Api {
        self.lab.site.api_with(&self.token).unwrap()
    }

    /// Its one context is named `lab`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.home.join("kubeconfig")
    }

    /// The working folder of every command, shared by all users of the namespace.
    pub fn folder(&self) -> &Path {
        self.home.parent().unwrap()
    }

    /// Writes a file under [`Session::folder`].
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let file = self.folder().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    /// Any program, with the lab's programs first on its `PATH` and the namespace in `$NS`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = [self.lab.site.programs.clone()].into_iter().chain(env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(self.folder())
            .env_clear()
            .env("PATH", env::join_paths(path).unwrap())
            .env("HOME", &self.home)
            .env("KUBECONFIG", self.kubeconfig())
            .env("KUBECACHEDIR", self.lab.site.folder.join("kubectl-cache"))
            // kubectl and Helm end so soon that collecting garbage would only cost a third of their time.
            .env("GOGC", "off")
            .env("NS", &self.namespace);
        command
    }

    /// Runs a script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn bash(&self, script: &str) -> String {
        self.try_bash(script).unwrap_or_else(|error| panic!("{script}\n{error}"))
    }

    /// The standard output of a script, or its standard error if it failed.
    pub fn try_bash(&self, script: &str) -> Result<String, String> {
        let output = self.command("bash").args(["-ec", script]).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    /// The arguments are written as in a shell.
    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        self.bash(&format!("kubectl {arguments}"))
    }

    /// The arguments are written as in a shell.
    #[track_caller]
    pub fn helm(&self, arguments: &str) -> String {
        self.bash(&format!("helm {arguments}"))
    }

    /// Writes a manifest to a file and applies it client-side.
    #[track_caller]
    pub fn apply(&self, file: &str, manifest: &str) {
        self.write(file, manifest);
        self.kubectl(&format!("apply -f {file}"));
    }
}
