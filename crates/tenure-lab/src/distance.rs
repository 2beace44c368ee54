//! A way to the API server that takes as long as a network does.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// Relays bytes on loopback until the process ends, and gives its address. TLS passes through it, and opening a
/// connection takes a round trip, so handshakes cost what they would.
pub(crate) fn relay(server: &str, round_trip: Duration) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (address, server) = (listener.local_addr()?.to_string(), server.to_owned());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = server.clone();
            thread::spawn(move || {
                thread::sleep(round_trip);
                let server = TcpStream::connect(server)?;
                thread::scope(|threads| {
                    threads.spawn(|| pass(&client, &server, round_trip / 2));
                    pass(&server, &client, round_trip / 2)
                })
            });
        }
    });
    Ok(address)
}

/// Delays each byte by the same time, and limits no bandwidth.
fn pass(mut from: &TcpStream, mut to: &TcpStream, delay: Duration) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, under_way) = mpsc::channel();
    let passed = thread::scope(|threads| {
        threads.spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = from.read(&mut buffer)
                && sender.send((Instant::now() + delay, buffer[..length].to_vec())).is_ok()
            {}
        });
        under_way.into_iter().try_for_each(|(due, bytes)| {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)
        })
    });
    to.shutdown(Shutdown::Write).and(passed)
}
