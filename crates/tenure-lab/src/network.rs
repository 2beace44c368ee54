//! A TCP relay before the API server that adds latency and breaks connections, as a real network does.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// What a connection to the server is like.
#[derive(Clone, Copy, Debug, Default)]
pub struct Network {
    pub round_trip: Duration,
    /// Each connection breaks once the server has sent about this many bytes on it.
    pub breaks_after: Option<usize>,
    /// A broken connection stays open and passes nothing, instead of closing.
    pub falls_silent: bool,
}

/// Relays bytes on loopback until the process ends, and gives its address. TLS passes through it, and opening a
/// connection takes a round trip, so handshakes cost what they would.
pub(crate) fn relay(server: &str, network: Network) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (address, server) = (listener.local_addr()?.to_string(), server.to_owned());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = server.clone();
            thread::spawn(move || {
                thread::sleep(network.round_trip);
                let server = TcpStream::connect(server)?;
                thread::scope(|threads| {
                    threads.spawn(|| pass(&client, &server, Network { breaks_after: None, ..network }));
                    pass(&server, &client, network)
                })
            });
        }
    });
    Ok(address)
}

/// Delays each byte by the same time, and limits no bandwidth.
fn pass(mut from: &TcpStream, mut to: &TcpStream, network: Network) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, under_way) = mpsc::channel();
    let passed = thread::scope(|threads| {
        threads.spawn(move || {
            let (mut buffer, mut left) = (vec![0; 1 << 16], network.breaks_after.unwrap_or(usize::MAX));
            while let Ok(length @ 1..) = from.read(&mut buffer) {
                left = left.saturating_sub(length);
                let is_passed = left > 0
                    && sender
                        .send((Instant::now() + network.round_trip / 2, buffer[..length].to_vec()))
                        .is_ok();
                if !is_passed && !network.falls_silent {
                    break;
                }
            }
        });
        under_way.into_iter().try_for_each(|(due, bytes)| {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)
        })
    });
    to.shutdown(Shutdown::Write).and(passed)
}
