//! Accepts connections up to a limit, and then makes room for each new one by closing an old one.
//!
//! Making new connections wait would let idle or stalled clients lock out probes and every other caller.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::net::IpAddr;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);
const LOG_EVERY: Duration = Duration::from_secs(10);

/// A listening socket that always has room for a new connection.
pub(super) struct Listener {
    socket: TcpListener,
    most_connections: usize,
    slots: Vec<Weak<Slot>>,
    logged_at: Option<Instant>,
}

/// One connection's place in a [`Listener`]. Dropping it frees the place.
pub(super) struct Slot {
    peer: IpAddr,
    last_used: Mutex<Instant>,
    evicted: CancellationToken,
}

impl Listener {
    /// Keeps at most `most_connections` open.
    pub fn new(socket: TcpListener, most_connections: usize) -> Self {
        Self { socket, most_connections, slots: Vec::new(), logged_at: None }
    }

    /// The next connection, which must be served inside [`Slot::hold`]. Cancelling this future loses no connection.
    pub async fn accept(&mut self) -> (TcpStream, Arc<Slot>) {
        loop {
            match self.socket.accept().await {
                Ok((stream, peer)) => {
                    self.slots.retain(|slot| slot.strong_count() > 0);
                    if self.slots.len() >= self.most_connections {
                        self.evict_one();
                    }
                    let slot = Arc::new(Slot::new(peer.ip()));
                    self.slots.push(Arc::downgrade(&slot));
                    stream.set_nodelay(true).ok();
                    return (stream, slot);
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
                // Most likely the process ran out of file descriptors before it reached the limit.
                Err(error) => {
                    if self.logged_at.is_none_or(|at| at.elapsed() > LOG_EVERY) {
                        self.logged_at = Some(Instant::now());
                        tracing::warn!(%error, "cannot accept a connection");
                    }
                    self.evict_one();
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                }
            }
        }
    }

    /// Closes the least recently used connection of the address that holds the most, so that one client's flood
    /// costs the others nothing.
    fn evict_one(&mut self) {
        let open: Vec<Arc<Slot>> = self.slots.iter().filter_map(Weak::upgrade).collect();
        let mut by_peer = HashMap::<IpAddr, usize>::new();
        open.iter().for_each(|slot| *by_peer.entry(slot.peer).or_default() += 1);
        if let Some(slot) =
            open.iter().min_by_key(|slot| (Reverse(by_peer.get(&slot.peer)), slot.last_used()))
        {
            tracing::debug!(peer = %slot.peer, "closing a connection to make room");
            slot.evicted.cancel();
            self.slots.retain(|other| other.as_ptr() != Arc::as_ptr(slot));
        }
    }
}

impl Slot {
    fn new(peer: IpAddr) -> Self {
        Self { peer, last_used: Mutex::new(Instant::now()), evicted: CancellationToken::new() }
    }

    /// Runs a connection until it ends, or until its place is needed.
    pub async fn hold(&self, connection: impl Future<Output = ()>) {
        self.evicted.run_until_cancelled(connection).await;
    }

    /// To be called for each request.
    pub fn note_use(&self) {
        *self.last_used.lock() = Instant::now();
    }

    fn last_used(&self) -> Instant {
        *self.last_used.lock()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn listener(most_connections: usize) -> Listener {
        Listener::new(TcpListener::bind("127.0.0.1:0").await.unwrap(), most_connections)
    }

    async fn connect(listener: &mut Listener) -> Arc<Slot> {
        let _client = TcpStream::connect(listener.socket.local_addr().unwrap()).await.unwrap();
        listener.accept().await.1
    }

    #[tokio::test]
    async fn a_full_listener_closes_the_least_recently_used_connection() {
        let mut listener = listener(2).await;
        let used = connect(&mut listener).await;
        drop(connect(&mut listener).await);
        let idle = connect(&mut listener).await;
        used.note_use();
        let new = connect(&mut listener).await;
        assert_eq!([used, idle, new].map(|slot| slot.evicted.is_cancelled()), [false, true, false]);
    }

    #[tokio::test]
    async fn a_flood_from_one_address_closes_only_its_own_connections() {
        let mut listener = listener(3).await;
        let other = Arc::new(Slot::new([127, 0, 0, 2].into()));
        listener.slots.push(Arc::downgrade(&other));
        let mut flood = Vec::new();
        for _ in 0..10 {
            flood.push(connect(&mut listener).await);
        }
        assert!(!other.evicted.is_cancelled());
        assert_eq!(flood.iter().filter(|slot| !slot.evicted.is_cancelled()).count(), 2);
    }
}
