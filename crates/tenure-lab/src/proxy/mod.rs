//! A proxy between a client and the API server, which fails when a test tells it to.

mod client;
mod fault;
mod request;

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::json;

use crate::{Api, Session};
use client::Client;
pub use fault::Fault;
pub use request::Passing;

/// Plain HTTP/1.1 on loopback, one request to a connection. While the API server is down, a connection
/// is closed with no answer. Dropping the proxy closes its port and every connection.
pub struct Proxy {
    address: SocketAddr,
    kubeconfig: PathBuf,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

struct Shared {
    api: Api,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    rules: Vec<Rule>,
    requests: Vec<Passing>,
    failed: usize,
    clients: Vec<Arc<Client>>,
    /// Those of `clients` that asked for a watch.
    watches: Vec<Arc<Client>>,
    page_size: Option<usize>,
    stopped: bool,
}

struct Rule {
    matching: Box<dyn Fn(&Passing) -> bool + Send + Sync>,
    fault: Fault,
    times: usize,
}

impl Proxy {
    pub(crate) fn start(session: &Session) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let address = listener.local_addr()?;
        let kubeconfig = session.kubeconfig().with_file_name(format!("proxy-{}.kubeconfig", address.port()));
        let cluster = json!({"server": format!("http://{address}")});
        let Session { lab, user, namespace, .. } = session;
        lab.site.write_kubeconfig_for(&kubeconfig, &cluster, user, &json!({}), namespace)?;

        let shared = Arc::new(Shared { api: session.api(), state: Mutex::default() });
        let accepting = Arc::clone(&shared);
        let acceptor = Some(thread::spawn(move || accepting.accept(&listener)));
        Ok(Self { address, kubeconfig, shared, acceptor })
    }

    /// Points at the proxy, in the session's namespace. Its one context is named `lab`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.kubeconfig.clone()
    }

    /// The next `times` matching requests get the fault: `usize::MAX` is for ever. The oldest rule wins.
    pub fn fail(
        &self,
        matching: impl Fn(&Passing) -> bool + Send + Sync + 'static,
        fault: Fault,
        times: usize,
    ) {
        self.shared.state.lock().rules.push(Rule { matching: Box::new(matching), fault, times });
    }

    /// No page of a list then has more items, as a server may decide.
    pub fn shorten_pages(&self, items: usize) {
        self.shared.state.lock().page_size = Some(items);
    }

    /// Removes every rule. A connection that is stalled or silenced stays so.
    pub fn heal(&self) {
        self.shared.state.lock().rules.clear();
    }

    /// Every request so far, failed or not, in order of arrival.
    pub fn requests(&self) -> Vec<Passing> {
        self.shared.state.lock().requests.clone()
    }

    /// Whether any request has got a fault.
    pub fn has_failed_any(&self) -> bool {
        self.shared.state.lock().failed > 0
    }

    /// Every watch that is open now passes no more bytes, and stays open even when the server ends it,
    /// as behind a firewall that has forgotten the connection. Later watches work.
    pub fn silence_watches(&self) {
        self.shared.state.lock().watches.iter().for_each(|watch| watch.silence());
    }

    /// Closes every open watch, stalled and silenced ones too.
    pub fn cut_watches(&self) {
        self.shared.state.lock().watches.drain(..).for_each(|watch| watch.close());
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        state.stopped = true;
        state.clients.iter().for_each(|client| client.close());
        drop(state);
        // Only a connection wakes a thread that waits in `accept`.
        if let (Ok(_), Some(acceptor)) = (TcpStream::connect(self.address), self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

impl Shared {
    fn accept(self: Arc<Self>, listener: &TcpListener) {
        for stream in listener.incoming() {
            let mut state = self.state.lock();
            if state.stopped {
                return;
            }
            let Ok(client) = stream.and_then(Client::new).map(Arc::new) else { continue };
            state.clients.push(Arc::clone(&client));
            let shared = Arc::clone(&self);
            thread::spawn(move || {
                // Whichever side failed, all that the client learns is that its connection closed.
                let _ = shared.serve(&client);
                client.finish();
                let mut state = shared.state.lock();
                state.clients.retain(|other| !Arc::ptr_eq(other, &client));
                state.watches.retain(|other| !Arc::ptr_eq(other, &client));
            });
        }
    }

    fn serve(&self, client: &Arc<Client>) -> Result<()> {
        let mut request = request::read(client.reader())?;
        if let Some(items) = self.state.lock().page_size {
            request::set_limit(&mut request, items)?;
        }
        let fault = self.state.lock().admit(Passing::of(&request), client);
        match fault {
            Some(fault) => fault.inflict(client, || self.api.forward(request)),
            None => client.relay(self.api.forward(request)?),
        }
    }
}

impl State {
    /// One step under the lock, so that a watch which a test has seen can be silenced or cut.
    fn admit(&mut self, passing: Passing, client: &Arc<Client>) -> Option<Fault> {
        if passing.is_watch() {
            self.watches.push(Arc::clone(client));
        }
        self.requests.push(passing.clone());
        let rule = self.rules.iter_mut().find(|rule| rule.times > 0 && (rule.matching)(&passing))?;
        rule.times -= 1;
        self.failed += 1;
        Some(rule.fault)
    }
}
