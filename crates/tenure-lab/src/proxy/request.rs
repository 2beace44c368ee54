//! Reading what a client asks of the proxy.

use std::io::{BufRead, Read};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use ureq::http::Request;

/// Headers that concern only the way to the proxy. Without `accept-encoding`, answers stay readable.
const NOT_FORWARDED: [&str; 5] = ["accept-encoding", "connection", "expect", "host", "upgrade"];

/// One request that reached a proxy.
#[derive(Clone, Debug)]
pub struct Passing {
    pub method: String,
    /// The path and the query, percent-encoded as they were sent.
    pub uri: String,
    pub at: Instant,
}

impl Passing {
    pub(super) fn of(request: &Request<Vec<u8>>) -> Self {
        Self { method: request.method().to_string(), uri: request.uri().to_string(), at: Instant::now() }
    }

    pub fn is_watch(&self) -> bool {
        let query = self.uri.split_once('?').map_or("", |(_, query)| query);
        query.split('&').any(|pair| matches!(pair, "watch=true" | "watch=1"))
    }
}

pub(super) fn read(mut input: impl BufRead) -> Result<Request<Vec<u8>>> {
    let first = line(&mut input)?;
    let [method, uri, _] = first.split(' ').collect::<Vec<_>>()[..] else { bail!("not HTTP: {first}") };
    // It is appended to the server's address, which anything else could change.
    ensure!(uri.starts_with('/'), "not a path: {uri}");
    let mut request = Request::builder().method(method).uri(uri);
    let (mut length, mut chunked) = (0, false);
    while let Some((name, value)) = line(&mut input)?.split_once(':') {
        match name.to_ascii_lowercase().as_str() {
            "content-length" => length = value.trim().parse()?,
            "transfer-encoding" => chunked = true,
            name if NOT_FORWARDED.contains(&name) => {}
            name => request = request.header(name, value.trim()),
        }
    }
    let body = if chunked { chunks(&mut input)? } else { bytes(&mut input, length)? };
    Ok(request.body(body)?)
}

/// Replaces the page size of a request that has one.
pub(super) fn set_limit(request: &mut Request<Vec<u8>>, items: usize) -> Result<()> {
    let Some(query) = request.uri().query() else { return Ok(()) };
    let limit = format!("limit={items}");
    let pairs: Vec<_> =
        query.split('&').map(|pair| if pair.starts_with("limit=") { &limit } else { pair }).collect();
    *request.uri_mut() = format!("{}?{}", request.uri().path(), pairs.join("&")).parse()?;
    Ok(())
}

fn chunks(input: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let length = u64::from_str_radix(&line(input)?, 16)?;
        body.extend(bytes(input, length)?);
        line(input)?;
        if length == 0 {
            return Ok(body);
        }
    }
}

fn bytes(input: &mut impl BufRead, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ensure!(input.take(length).read_to_end(&mut bytes)? as u64 == length, "the body ended early");
    Ok(bytes)
}

fn line(input: &mut impl BufRead) -> Result<String> {
    Ok(input.lines().next().context("the request ended early")??)
}
