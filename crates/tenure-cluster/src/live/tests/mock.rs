//! An HTTP server that follows a script, and a kubeconfig that points at it.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::live::environment::Environment;
use crate::{ConnectError, Connection, Live, fake};

pub enum Reply {
    /// A status, extra header lines and a body.
    Whole(u16, &'static str, Vec<u8>),
    /// Closes the connection in the middle of the body.
    Cut,
    /// Sends part of the body, then waits for the client to leave.
    Stall,
    /// Sends nothing, not even a status, and waits for the client to leave.
    Silence,
    /// Sends a body without end.
    Endless,
}

pub fn reply(code: u16, body: impl ToString) -> Option<Reply> {
    Some(Reply::Whole(code, "", body.to_string().into_bytes()))
}

pub fn named(name: &str) -> Value {
    json!({"metadata": {"namespace": "shop", "name": name}})
}

/// Given the request's target and how often it was asked before. `None` leaves it to a small healthy cluster.
type Script = dyn Fn(&str, usize) -> Option<Reply> + Send + Sync;

#[derive(Default)]
struct Log {
    /// Each request's target, and its header lines followed by `body: ` and its body.
    requests: Mutex<Vec<(String, Vec<String>)>>,
    connections: AtomicUsize,
}

pub struct Mock {
    pub address: SocketAddr,
    pub folder: TempDir,
    scheme: &'static str,
    log: Arc<Log>,
}

impl Mock {
    pub fn healthy() -> Self {
        Self::scripted(|_, _| None)
    }

    pub fn scripted(script: impl Fn(&str, usize) -> Option<Reply> + Send + Sync + 'static) -> Self {
        Self::listening("http", move |stream, log| serve(stream, &script, log))
    }

    pub fn secure(
        tls: ServerConfig,
        script: impl Fn(&str, usize) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        let tls = Arc::new(tls);
        Self::listening("https", move |stream, log| {
            serve(StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), stream), &script, log)
        })
    }

    /// An HTTP proxy that connects each client to the mock that it names.
    pub fn tunnel() -> Self {
        Self::listening("http", |mut client, log| {
            let Some((target, _)) = receive(&mut BufReader::new(&client), log) else { return Ok(()) };
            let mut server = TcpStream::connect(target)?;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            let (mut from, mut to) = (server.try_clone()?, client.try_clone()?);
            thread::spawn(move || io::copy(&mut from, &mut to));
            io::copy(&mut client, &mut server).map(drop)
        })
    }

    fn listening(
        scheme: &'static str,
        handle: impl Fn(TcpStream, &Log) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mock = Self { address, folder: tempfile::tempdir().unwrap(), scheme, log: Arc::default() };
        let (handle, log) = (Arc::new(handle), Arc::clone(&mock.log));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                log.connections.fetch_add(1, Ordering::SeqCst);
                let (handle, log) = (Arc::clone(&handle), Arc::clone(&log));
                thread::spawn(move || handle(stream, &log));
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme, self.address)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn cluster(&self) -> Value {
        json!({"server": self.url()})
    }

    pub fn connection(&self, cluster: Value, user: Value) -> Connection {
        let kubeconfig = Some(self.write("config", kubeconfig(cluster, user)));
        Connection { kubeconfig, stdin_is_taken: true, ..Connection::default() }
    }

    pub fn anonymous(&self) -> Connection {
        self.connection(self.cluster(), json!({}))
    }

    pub fn connect(&self) -> Live {
        connect(&self.anonymous()).unwrap()
    }

    /// The error, with the parts that differ from run to run replaced.
    pub fn words(&self, result: Result<Live, ConnectError>) -> String {
        let words = result.err().unwrap().to_string();
        words.replace(self.folder.path().to_str().unwrap(), "~").replace(&self.address.to_string(), "mock")
    }

    pub fn asked(&self, part: &str) -> Vec<String> {
        let requests = self.log.requests.lock().unwrap();
        requests.iter().map(|(target, _)| target.clone()).filter(|target| target.contains(part)).collect()
    }

    /// The header lines of the last request that begin with `prefix`.
    pub fn headers(&self, prefix: &str) -> Vec<String> {
        let requests = self.log.requests.lock().unwrap();
        requests.last().unwrap().1.iter().filter(|line| line.starts_with(prefix)).cloned().collect()
    }

    pub fn connections(&self) -> usize {
        self.log.connections.load(Ordering::SeqCst)
    }
}

pub fn connect(connection: &Connection) -> Result<Live, ConnectError> {
    Live::connect_in(&Environment::default(), connection)
}

pub fn kubeconfig(cluster: Value, user: Value) -> String {
    let config = json!({
        "current-context": "lab",
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "me"}}],
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "me", "user": user}],
    });
    format!("{config:#}")
}

pub fn index(hash: &str) -> Option<Reply> {
    reply(200, json!({"paths": {"api/v1": {"serverRelativeURL": format!("/openapi/v3/api/v1?hash={hash}")}}}))
}

fn healthy(target: &str) -> Option<Reply> {
    let config_maps = json!({
        "resource": "configmaps", "responseKind": {"kind": "ConfigMap"}, "scope": "Namespaced",
        "singularResource": "configmap", "verbs": ["get", "list", "watch", "delete"],
    });
    let core = json!({"metadata": {}, "versions": [{"version": "v1", "resources": [config_maps]}]});
    match target.split('?').next()? {
        "/api" => reply(200, json!({"kind": "APIGroupDiscoveryList", "items": [core]})),
        "/apis" => reply(200, json!({"kind": "APIGroupDiscoveryList", "items": []})),
        "/openapi/v3" => index("AAA"),
        "/openapi/v3/api/v1" => reply(200, fake::OPENAPI),
        path => reply(200, named(path.strip_prefix("/api/v1/namespaces/shop/configmaps/")?)),
    }
}

/// Reads and logs one request. Gives its target, and how often that was asked before.
fn receive(stream: &mut impl BufRead, log: &Log) -> Option<(String, usize)> {
    let mut lines = stream.by_ref().lines().map_while(Result::ok);
    let target = lines.next()?.split(' ').nth(1).unwrap().to_owned();
    let mut headers: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    headers.push(format!("body: {}", io::read_to_string(stream.take(length.unwrap_or(0))).ok()?));
    let mut requests = log.requests.lock().unwrap();
    let before = requests.iter().filter(|(asked, _)| *asked == target).count();
    requests.push((target.clone(), headers));
    Some((target, before))
}

fn serve(stream: impl Read + Write, script: &Script, log: &Log) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    while let Some((target, before)) = receive(&mut reader, log) {
        let stream = reader.get_mut();
        let unfinished = b"HTTP/1.1 200 OK\r\ncontent-length: 99999999999\r\n\r\n{";
        match script(&target, before).or_else(|| healthy(&target)).or(reply(404, "no such page")).unwrap() {
            Reply::Whole(code, extra, body) => {
                let head = format!("HTTP/1.1 {code} \r\n{extra}content-length: {}\r\n\r\n", body.len());
                stream.write_all(&[head.into_bytes(), body].concat())?;
            }
            Reply::Cut => return stream.write_all(unfinished),
            Reply::Stall => stream.write_all(unfinished)?,
            Reply::Silence => {}
            Reply::Endless => {
                stream.write_all(unfinished)?;
                loop {
                    stream.write_all(&[b' '; 1 << 16])?;
                }
            }
        }
    }
    Ok(())
}
