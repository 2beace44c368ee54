//! Finds, merges and chooses among kubeconfig files, by kubectl's rules.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use kube::config::{AuthInfo, Cluster, Kubeconfig, KubeconfigError};
use serde_json::Value;

use super::environment::Environment;
use super::{ConnectError, Connection};

/// The entries that the chosen context refers to.
pub(super) struct Chosen {
    pub context: String,
    /// How the context was chosen, for messages. An example is `given by --context`.
    pub how: String,
    pub namespace: Option<String>,
    /// The namespaces that this and all other contexts for the same server name.
    pub context_namespaces: BTreeSet<String>,
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub user_entry: UserEntry,
}

/// Where a user is defined. Empty if no file defines one.
#[derive(Clone, Default)]
pub(super) struct UserEntry {
    pub file: PathBuf,
    pub name: String,
}

const LARGEST_FILE: u64 = 64 << 20;

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match fs::File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 {
        ..=LARGEST_FILE => Ok(bytes),
        _ => Err(io::Error::other(format!("it is larger than {} MiB", LARGEST_FILE >> 20))),
    }
}

pub(super) fn choose(environment: &Environment, connection: &Connection) -> Result<Chosen, ConnectError> {
    let paths = paths(environment, connection);
    let mut files = Vec::new();
    for path in &paths {
        match read(path) {
            Ok(bytes) => files.push((path, parse(path, &bytes)?)),
            Err(cause) if cause.kind() == ErrorKind::NotFound && connection.kubeconfig.is_none() => {}
            Err(cause) => return Err(ConnectError::Unreadable { path: path.clone(), cause }),
        }
    }
    // The files are not merged but searched in order: the first to define a name or a current context wins.
    let configs = || files.iter().map(|(_, config)| config);
    let contexts = || configs().flat_map(|config| &config.contexts);
    let mut known: Vec<String> = contexts().map(|named| named.name.clone()).collect();
    known.sort();
    known.dedup();

    let how = connection
        .bound_by
        .as_ref()
        .map_or("given by --context".to_owned(), |name| format!("bound to the environment {name}"));
    let given = non_empty(&connection.context).map(|name| (name, how));
    let current = files.iter().find_map(|(path, config)| {
        Some((non_empty(&config.current_context)?, format!("current in {}", path.display())))
    });
    let searched = || match paths.as_slice() {
        [] => "any kubeconfig".to_owned(),
        paths => paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" or "),
    };
    let Some((name, how)) = given.or(current) else {
        return in_cluster(environment).ok_or_else(|| match known.is_empty() {
            true => ConnectError::NoCluster { searched: searched() },
            false => ConnectError::NoCurrentContext { searched: searched(), known },
        });
    };
    let Some(named) = contexts().find(|named| named.name == name) else {
        return Err(match known.is_empty() {
            true => ConnectError::NoCluster { searched: searched() },
            false => ConnectError::UnknownContext { context: name.to_owned(), chosen: how, known },
        });
    };
    let context = named.context.clone().unwrap_or_default();
    let cluster = |name: &str| {
        configs().flat_map(|config| &config.clusters).find(|named| named.name == name)?.cluster.as_ref()
    };
    let server = |name: &str| cluster(name).map(|cluster| &cluster.server);
    let siblings = contexts()
        .filter_map(|named| named.context.as_ref())
        .filter(|other| server(&other.cluster) == server(&context.cluster));
    let context_namespaces = siblings.filter_map(|it| non_empty(&it.namespace)).map(str::to_owned).collect();
    let mut users =
        files.iter().flat_map(|(path, config)| config.auth_infos.iter().map(move |named| (*path, named)));
    let user = users.find(|(_, named)| Some(&named.name) == context.user.as_ref());
    Ok(Chosen {
        context: name.to_owned(),
        how,
        namespace: context.namespace,
        context_namespaces,
        cluster: cluster(&context.cluster).cloned().unwrap_or_default(),
        user: user.and_then(|(_, named)| named.auth_info.clone()).unwrap_or_default(),
        user_entry: user
            .map(|(file, named)| UserEntry { file: file.clone(), name: named.name.clone() })
            .unwrap_or_default(),
    })
}

/// The setting, unless it is empty. kubectl treats an empty string as unset.
pub(super) fn non_empty(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().filter(|text| !text.is_empty())
}

fn paths(environment: &Environment, connection: &Connection) -> Vec<PathBuf> {
    match (&connection.kubeconfig, environment.variable("KUBECONFIG")) {
        (Some(path), _) => vec![path.clone()],
        (None, Some(list)) => env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect(),
        (None, None) => environment.home.iter().map(|home| home.join(".kube").join("config")).collect(),
    }
}

/// Stands in for `Kubeconfig::read_from`, which panics on UTF-16 of odd length.
fn parse(path: &Path, bytes: &[u8]) -> Result<Kubeconfig, ConnectError> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let config = Kubeconfig::from_yaml(&text).or_else(|error| parse_leniently(&text).ok_or(error));
    let mut config = config.map_err(|error| {
        let line = match error {
            KubeconfigError::Parse(error) => error.location().map(|at| at.line()),
            _ => None,
        };
        ConnectError::Malformed { path: path.to_owned(), line }
    })?;
    anchor_paths(&mut config, path.parent().unwrap_or(path));
    Ok(config)
}

/// kubectl reads some files that kube refuses: with a repeated key, or with the `config: null` that it writes itself.
fn parse_leniently(text: &str) -> Option<Kubeconfig> {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Object(entries) => {
                entries.retain(|_, value| !value.is_null());
                entries.values_mut().for_each(drop_nulls);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            _ => {}
        }
    }
    let mut config = documents(text)?.into_iter().next()?;
    drop_nulls(&mut config);
    serde_json::from_value(config).ok()
}

/// The documents that are not empty, as kubectl reads them. The parser's error is dropped, as it may quote the file.
pub(super) fn documents(text: &str) -> Option<Vec<Value>> {
    let documents = tenure_yaml::split(text).into_iter().map(|document| Some(document.parse().ok()?.value));
    documents.filter(|value| *value != Some(Value::Null)).collect()
}

/// Makes each relative path start at the folder of the kubeconfig that holds it.
fn anchor_paths(config: &mut Kubeconfig, folder: &Path) {
    let anchor = |path: &mut Option<String>| {
        *path = non_empty(path).map(|path| folder.join(path).to_string_lossy().into_owned());
    };
    for cluster in config.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        anchor(&mut cluster.certificate_authority);
    }
    for user in config.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        anchor(&mut user.client_certificate);
        anchor(&mut user.client_key);
        anchor(&mut user.token_file);
        // A bare command is looked up in PATH.
        if let Some(exec) = &mut user.exec
            && exec.command.as_ref().is_some_and(|command| command.contains(std::path::is_separator))
        {
            anchor(&mut exec.command);
        }
    }
}

fn in_cluster(environment: &Environment) -> Option<Chosen> {
    let host = environment.text("KUBERNETES_SERVICE_HOST")?;
    let port = environment.text("KUBERNETES_SERVICE_PORT")?;
    let file = |name| {
        let path = environment.service_account.join(name);
        path.is_file().then(|| path.to_string_lossy().into_owned())
    };
    let server = match host.contains(':') {
        true => format!("https://[{host}]:{port}"),
        false => format!("https://{host}:{port}"),
    };
    let mounted_namespace = || Some(fs::read_to_string(file("namespace")?).ok()?.trim().to_owned());
    let namespace = environment.text("POD_NAMESPACE").map(str::to_owned).or_else(mounted_namespace);
    Some(Chosen {
        context: "in-cluster".to_owned(),
        how: "the pod's service account".to_owned(),
        context_namespaces: non_empty(&namespace).map(str::to_owned).into_iter().collect(),
        namespace,
        cluster: Cluster {
            server: Some(server),
            certificate_authority: file("ca.crt"),
            ..Cluster::default()
        },
        user: AuthInfo { token_file: Some(file("token")?), ..AuthInfo::default() },
        user_entry: UserEntry::default(),
    })
}
