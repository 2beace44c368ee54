//! The server's own record of what was asked of it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) const FILE: &str = "audit.log";

/// The group of the users whose requests are logged: the reader and the spare users.
pub(crate) const GROUP: &str = "lab:audited";

/// The user whose requests are logged with their bodies, as the server decoded them.
pub(crate) const PROBER: &str = "prober";

/// The namespace in which the others' writes are logged, with the server's answers.
const NAMESPACE: &str = "audited";

pub(crate) fn policy() -> Value {
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "rules": [
            {"users": [PROBER], "verbs": ["create"], "level": "Request", "omitStages": ["RequestReceived"]},
            // Logged on arrival, so that the log is complete once a client has its answers.
            {"userGroups": [GROUP], "level": "Metadata", "omitStages": ["ResponseStarted", "ResponseComplete"]},
            {"namespaces": [NAMESPACE], "verbs": ["create", "update", "patch", "delete"], "level": "RequestResponse"},
            {"level": "None"},
        ],
    })
}

/// One request, as the server understood it.
#[derive(Debug, Deserialize)]
pub struct Request {
    /// `get`, `list`, `watch`, `patch` and so on.
    pub verb: String,
    #[serde(rename = "requestURI")]
    pub uri: String,
    user: User,
}

#[derive(Debug, Deserialize)]
struct User {
    username: String,
}

pub(crate) fn requests(folder: &Path, user: &str) -> Vec<Request> {
    let mut log = Log::open(folder);
    let requests = std::iter::from_fn(|| log.next::<Request>());
    requests.filter(|request| request.user.username == user).collect()
}

/// Follows the log as it grows.
pub(crate) struct Log {
    file: BufReader<File>,
    line: Vec<u8>,
}

impl Log {
    pub fn open(folder: &Path) -> Self {
        Self { file: BufReader::new(File::open(folder.join(FILE)).unwrap()), line: Vec::new() }
    }

    /// The next event, if the server has written all of it.
    pub fn next<Event: serde::de::DeserializeOwned>(&mut self) -> Option<Event> {
        self.file.read_until(b'\n', &mut self.line).unwrap();
        self.line.ends_with(b"\n").then(|| serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap())
    }
}
