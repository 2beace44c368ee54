//! Connections that stall or idle do not lock out other callers.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;

use std::time::Duration;

use parking_lot::Mutex;
use tenure_lab::{Lab, Served};

use super::WEB;
use crate::cli::Tenure;

const MOST_CONNECTIONS: usize = 512;

/// Two crowds at once would pass the usual limit of 1,024 open files.
static ONE_CROWD: Mutex<()> = Mutex::new(());

fn open(served: &Served, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(served.url.trim_start_matches("http://")).unwrap();
    // Only a failing test waits this long. It is less than the server allows an idle connection.
    stream.set_read_timeout(Some(Duration::from_secs(50))).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

/// Reads no further than the status.
fn get(served: &Served, path: &str) -> TcpStream {
    let mut stream = open(served, &format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n"));
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200", "{path}");
    stream
}

#[test]
fn a_crowd_of_stalled_connections_gives_way_to_other_callers() {
    let _turn = ONE_CROWD.lock();
    let served = Lab::shared().admin().serve(env!("CARGO_BIN_EXE_tenure"), "demo --serve");
    let stalls: [fn(&Served) -> TcpStream; 4] = [
        |served| get(served, "/api/v1/changes"),
        |served| get(served, "/healthz"),
        |served| open(served, "GET /hea"),
        |served| open(served, ""),
    ];
    for stall in stalls {
        let mut crowd = Vec::from_iter((0..MOST_CONNECTIONS).map(|_| stall(&served)));
        get(&served, "/healthz");
        get(&served, "/api/v1/scan");
        // The oldest was closed to make room.
        let ending = crowd[0].read_to_end(&mut Vec::new()).err().map(|error| error.kind());
        assert!(matches!(ending, None | Some(ErrorKind::ConnectionReset)), "{ending:?}");
    }
}

#[test]
fn a_change_reaches_more_streams_than_requests_may_wait() {
    let _turn = ONE_CROWD.lock();
    let admin = Lab::shared().namespace("crowd");
    admin.apply("web.yaml", WEB);
    let served = admin.served(&format!("-f web.yaml -n {}", admin.namespace));
    let streams = Vec::from_iter((0..MOST_CONNECTIONS - 12).map(|_| get(&served, "/api/v1/changes")));
    admin.kubectl("label deploy/web edited=yes");
    for stream in streams {
        // The last chunk of a stream that the server has ended is `0`.
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap).take_while(|line| line != "0");
        assert!(lines.any(|line| line.contains("kubectl-label")));
    }
}
