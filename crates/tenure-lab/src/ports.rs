//! Ports for programs that must be told theirs before they start.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Below those that the kernel hands out, any of which a connection could take in the meantime.
const PORTS: Range<u64> = 20_000..32_000;

/// On loopback. A process is never given the same one twice, and each process begins somewhere else.
pub fn free_address() -> SocketAddr {
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| (RandomState::new().hash_one(0) >> 1).into());
    let next = || PORTS.start + NEXT.fetch_add(1, Ordering::Relaxed) % (PORTS.end - PORTS.start);
    let mut addresses = PORTS.map(|_| SocketAddr::from((Ipv4Addr::LOCALHOST, next() as u16)));
    addresses.find(|address| TcpListener::bind(address).is_ok()).expect("no port is free")
}
