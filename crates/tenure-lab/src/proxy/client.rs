//! The proxy's connection to one client, and writing an answer to it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use ureq::Body;
use ureq::http::Response;

pub(super) struct Client {
    stream: TcpStream,
    silent: AtomicBool,
}

impl Client {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream, silent: AtomicBool::new(false) })
    }

    pub fn reader(&self) -> impl BufRead {
        BufReader::new(&self.stream)
    }

    /// Passes on each piece of an answer as it arrives.
    pub fn relay(&self, response: Response<Body>) -> Result<()> {
        self.head(&response)?;
        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 64 * 1024];
        loop {
            let length = body.read(&mut buffer)?;
            self.chunk(&buffer[..length])?;
            if length == 0 {
                return Ok(());
            }
        }
    }

    /// Every body is chunked, so that a client can tell one that was cut from one that is whole.
    pub fn head<B>(&self, response: &Response<B>) -> Result<()> {
        let mut head = format!("HTTP/1.1 {}\r\n", response.status()).into_bytes();
        for (name, value) in response.headers() {
            if !["connection", "content-length", "transfer-encoding"].contains(&name.as_str()) {
                head.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
            }
        }
        head.extend(b"connection: close\r\ntransfer-encoding: chunked\r\n\r\n");
        self.send(&head)
    }

    /// An empty chunk ends the body.
    pub fn chunk(&self, bytes: &[u8]) -> Result<()> {
        self.send(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
    }

    fn send(&self, bytes: &[u8]) -> Result<()> {
        ensure!(!self.silent.load(Ordering::SeqCst), "silenced");
        Ok((&self.stream).write_all(bytes)?)
    }

    pub fn silence(&self) {
        self.silent.store(true, Ordering::SeqCst);
    }

    /// Closes the connection, but waits for someone else to close a silent one.
    pub fn finish(&self) {
        if self.silent.load(Ordering::SeqCst) {
            let _ = io::copy(&mut &self.stream, &mut io::sink());
        }
        self.close();
    }

    pub fn close(&self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }
}
