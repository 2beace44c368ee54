//! A bare HTTPS client, for requests that no API server would send.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

/// A self-signed certificate for 127.0.0.1, as PEM.
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

impl Identity {
    pub fn new() -> Self {
        let mut params = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        // Two that are trusted at once are told apart by name.
        params
            .distinguished_name
            .push(rcgen::DnType::CommonName, format!("{:x?}", &key.public_key_raw()[1..9]));
        Self { certificate: params.self_signed(&key).unwrap().pem(), key: key.serialize_pem() }
    }

    pub fn write(&self, folder: &Path) {
        std::fs::write(folder.join("tls.crt"), &self.certificate).unwrap();
        std::fs::write(folder.join("tls.key"), &self.key).unwrap();
    }
}

pub struct Https {
    address: SocketAddr,
    config: Arc<ClientConfig>,
    pub host: String,
}

impl Https {
    pub fn new(address: SocketAddr, trusted: &str) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(trusted.as_bytes()).flatten());
        #[allow(deprecated, reason = "loopback can do without post-quantum key exchange")]
        let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        Self { address, config: config.into(), host: address.ip().to_string() }
    }

    pub fn get(&self, path: &str) -> io::Result<(u16, String)> {
        self.send(&format!("GET {path}"), 0, b"")
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> (u16, String) {
        self.send(&format!("POST {path}"), body.as_ref().len(), body.as_ref()).unwrap()
    }

    /// Sends a request, whose body may be shorter than `length` says, and leaves the answer unread.
    pub fn begin(&self, start: &str, length: usize, body: &[u8]) -> io::Result<impl Read + use<>> {
        let connection =
            ClientConnection::new(self.config.clone(), self.host.clone().try_into().unwrap()).unwrap();
        let mut stream = StreamOwned::new(connection, TcpStream::connect(self.address)?);
        let head =
            format!("{start} HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
        stream.write_all(&[head.as_bytes(), body].concat())?;
        stream.flush()?;
        Ok(stream)
    }

    pub fn send(&self, start: &str, length: usize, body: &[u8]) -> io::Result<(u16, String)> {
        let mut stream = self.begin(start, length, body)?;
        let mut answer = String::new();
        let ending = stream.read_to_string(&mut answer);
        let Some((head, body)) = answer.split_once("\r\n\r\n") else {
            return Err(ending.err().unwrap_or(io::ErrorKind::UnexpectedEof.into()));
        };
        Ok((head[9..12].parse().unwrap(), body.into()))
    }
}

/// The review of a create in the core group.
pub fn review(resource: &str, object: &Value) -> String {
    let request = json!({
        "uid": "7",
        "kind": {"kind": object["kind"]},
        "resource": {"version": "v1", "resource": resource},
        "operation": "CREATE",
        "namespace": "shop",
        "object": object,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string()
}
