//! Starts etcd, the API server and the controllers, and says who may log in.

use std::fs::{self, File};

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::api::Api;
use crate::tether::Tether;
use crate::wait::poll;
use crate::{audit, kinds};

/// How many users with no rights a lab can hand out.
pub(crate) const SPARE_USERS: usize = 5000;

const API_SERVER: &str = "kube-apiserver";

/// What sort of lab to start. The default is a stock cluster with its controllers.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Options {
    /// No controllers and no scheduler, so an object changes only when a test changes it.
    pub bare: bool,
    /// Serve every alpha and beta API, with every feature gate on.
    pub previews: bool,
}

/// All that another process needs to use a lab.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Site {
    pub folder: PathBuf,
    pub programs: PathBuf,
    pub server: String,
    pub options: Options,
}

impl Site {
    pub fn certificate(&self) -> PathBuf {
        self.folder.join("certs/apiserver.crt")
    }

    pub fn api(&self, user: &str) -> Result<Api> {
        self.api_with(&token(user))
    }

    pub fn api_with(&self, token: &str) -> Result<Api> {
        Ok(Api::new(&self.server, &fs::read(self.certificate())?, token))
    }

    pub fn write_kubeconfig(&self, file: &Path, user: &str, token: &str, namespace: &str) -> Result<()> {
        let cluster = json!({"server": self.server, "certificate-authority": self.certificate()});
        self.write_kubeconfig_for(file, &cluster, user, &json!({"token": token}), namespace)
    }

    pub fn write_kubeconfig_for(
        &self,
        file: &Path,
        cluster: &Value,
        user: &str,
        credentials: &Value,
        namespace: &str,
    ) -> Result<()> {
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": user, "user": credentials}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": user, "namespace": namespace}}],
        });
        // A temporary file is private to its owner, as Helm wants of a kubeconfig.
        let draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        fs::write(&draft, serde_json::to_string_pretty(&config)?)?;
        draft.persist(file)?;
        Ok(())
    }
}

/// The running programs. Dropping this stops them, and then deletes their folder.
pub(crate) struct ControlPlane {
    programs: Vec<(&'static str, Tether)>,
    /// Kept so that a restarted server has the same port and certificates.
    api_server_flags: Vec<String>,
    _folder: Tether,
}

impl ControlPlane {
    pub fn start(programs: PathBuf, options: Options, definitions: &[Value]) -> Result<(Self, Site)> {
        let folder = tempfile::Builder::new().prefix("tenure-lab-").tempdir()?.keep();
        let mut plane =
            Self { programs: Vec::new(), api_server_flags: Vec::new(), _folder: Tether::delete(&folder)? };
        let [client, peer, secure] = [(); 3].map(|()| crate::free_address().port());
        let site = Site { folder, programs, server: format!("https://127.0.0.1:{secure}"), options };
        fs::write(site.folder.join("tokens.csv"), tokens())?;
        fs::write(site.folder.join("audit.json"), audit::policy().to_string())?;

        plane.run(&site, "etcd", etcd_flags(&site, client, peer))?;
        plane.api_server_flags = api_server_flags(&site, client, secure);
        plane.start_api_server(&site)?;
        for definition in definitions {
            kinds::define(&site.api("admin")?, definition);
        }
        if !options.bare {
            plane.run(&site, "kube-controller-manager", controller_manager_flags(&site)?)?;
            plane.run(&site, "kube-scheduler", client_flags(&site, "system:kube-scheduler")?)?;
            let account = "/api/v1/namespaces/default/serviceaccounts/default";
            plane.wait(&site, "the controllers", |api| api.try_get(account).is_ok())?;
        }
        Ok((plane, site))
    }

    pub fn start_api_server(&mut self, site: &Site) -> Result<()> {
        ensure!(
            self.programs.iter().all(|(name, _)| *name != API_SERVER),
            "the API server is already running"
        );
        self.run(site, API_SERVER, self.api_server_flags.clone())?;
        self.wait(site, "the API server", |api| api.try_get("/readyz").is_ok())
    }

    /// Returns once the process is gone, and its sockets with it.
    pub fn stop_api_server(&mut self) -> Result<()> {
        let position = self.programs.iter().position(|(name, _)| *name == API_SERVER);
        self.programs.remove(position.context("the API server is already stopped")?);
        Ok(())
    }

    fn run(&mut self, site: &Site, name: &'static str, flags: Vec<String>) -> Result<()> {
        let log = File::options().create(true).append(true).open(site.folder.join(format!("{name}.log")))?;
        self.programs.push((name, Tether::run(&site.programs.join(name), &flags, log)?));
        Ok(())
    }

    /// Waits until `ready`, or fails at once with the log of a program that has ended.
    fn wait(&mut self, site: &Site, what: &str, ready: impl Fn(Api) -> bool) -> Result<()> {
        poll(what, || {
            for (name, program) in &mut self.programs {
                if program.has_ended()? {
                    let log = fs::read_to_string(site.folder.join(format!("{name}.log")))?;
                    let lines: Vec<_> = log.lines().collect();
                    bail!("{name} ended:\n{}", lines[lines.len().saturating_sub(15)..].join("\n"));
                }
            }
            Ok(site.api("admin").is_ok_and(&ready).then_some(()))
        })
    }
}

pub(crate) fn token(user: &str) -> String {
    format!("{user}-token")
}

fn tokens() -> String {
    let named = [
        ("admin", "system:masters"),
        (audit::PROBER, "system:masters"),
        ("reader", audit::GROUP),
        ("system:kube-controller-manager", "system:authenticated"),
        ("system:kube-scheduler", "system:authenticated"),
    ];
    let spare = (0..SPARE_USERS).map(|number| (format!("user-{number}"), audit::GROUP));
    let users = named.into_iter().map(|(user, group)| (user.to_owned(), group)).chain(spare);
    users.map(|(user, group)| format!("{},{user},{user},{group}\n", token(&user))).collect()
}

fn etcd_flags(site: &Site, client: u16, peer: u16) -> Vec<String> {
    vec![
        format!("--data-dir={}/etcd", site.folder.display()),
        "--unsafe-no-fsync".into(),
        format!("--listen-client-urls=http://127.0.0.1:{client}"),
        format!("--advertise-client-urls=http://127.0.0.1:{client}"),
        format!("--listen-peer-urls=http://127.0.0.1:{peer}"),
        format!("--initial-advertise-peer-urls=http://127.0.0.1:{peer}"),
        format!("--initial-cluster=default=http://127.0.0.1:{peer}"),
    ]
}

fn api_server_flags(site: &Site, etcd: u16, port: u16) -> Vec<String> {
    let folder = site.folder.display();
    let mut flags = vec![
        format!("--etcd-servers=http://127.0.0.1:{etcd}"),
        "--bind-address=127.0.0.1".into(),
        "--advertise-address=127.0.0.1".into(),
        format!("--secure-port={port}"),
        "--endpoint-reconciler-type=none".into(),
        // This makes a webhook or APIService that names a Service fail for want of endpoints.
        // Without it the server would dial the Service's cluster IP, off this machine.
        "--enable-aggregator-routing".into(),
        "--service-cluster-ip-range=10.96.0.0/16".into(),
        // The server makes itself a key for TLS, which can sign service account tokens too.
        format!("--cert-dir={folder}/certs"),
        format!("--service-account-key-file={folder}/certs/apiserver.key"),
        format!("--service-account-signing-key-file={folder}/certs/apiserver.key"),
        "--service-account-issuer=https://kubernetes.default.svc".into(),
        "--allow-privileged".into(),
        format!("--token-auth-file={folder}/tokens.csv"),
        "--authorization-mode=RBAC".into(),
        format!("--audit-policy-file={folder}/audit.json"),
        format!("--audit-log-path={folder}/{}", audit::FILE),
        "--audit-log-maxsize=2000".into(),
    ];
    if site.options.bare {
        // With no controller to make service accounts, this plugin would refuse every Pod.
        flags.push("--disable-admission-plugins=ServiceAccount".into());
    }
    if site.options.previews {
        flags.push("--runtime-config=api/all=true".into());
        // The pinned etcd is too old for streaming lists.
        flags.push("--feature-gates=AllAlpha=true,AllBeta=true,WatchListClient=false".into());
    } else if !is_before_1_32(site) {
        // The oracle's fixtures use their fields, which a server before 1.34 would drop.
        flags.push("--feature-gates=DynamicResourceAllocation=true,PodLevelResources=true".into());
    }
    flags
}

/// Such a server does not start with a feature gate that came later.
fn is_before_1_32(site: &Site) -> bool {
    let version = std::process::Command::new(site.programs.join(API_SERVER)).arg("--version").output();
    version.is_ok_and(|it| {
        ["v1.30.", "v1.31."].iter().any(|old| String::from_utf8_lossy(&it.stdout).contains(old))
    })
}

fn controller_manager_flags(site: &Site) -> Result<Vec<String>> {
    let mut flags = client_flags(site, "system:kube-controller-manager")?;
    flags.extend([
        "--use-service-account-credentials".into(),
        format!("--service-account-private-key-file={}/certs/apiserver.key", site.folder.display()),
        format!("--root-ca-file={}", site.certificate().display()),
        // No Node has a kubelet, and this controller would evict their Pods for it.
        "--controllers=*,-node-lifecycle-controller".into(),
        format!("--flex-volume-plugin-dir={}/volume-plugins", site.folder.display()),
        "--kube-api-qps=500".into(),
        "--kube-api-burst=1000".into(),
    ]);
    Ok(flags)
}

fn client_flags(site: &Site, user: &str) -> Result<Vec<String>> {
    let kubeconfig = site.folder.join(format!("{user}.kubeconfig"));
    site.write_kubeconfig(&kubeconfig, user, &token(user), "default")?;
    Ok(vec![
        format!("--kubeconfig={}", kubeconfig.display()),
        "--secure-port=0".into(),
        "--leader-elect=false".into(),
    ])
}
