//! A server certificate that is reloaded when its files change.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs};

use parking_lot::RwLock;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::Error;

const LOOK_EVERY: Duration = Duration::from_secs(1);
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);

/// The TLS side of a server. Internal to Tenure.
#[derive(Clone)]
pub struct Tls(Arc<Shared>);

struct Shared {
    files: [PathBuf; 2],
    current: RwLock<([Vec<u8>; 2], TlsAcceptor)>,
}

impl Tls {
    /// From the PEM files of a certificate chain and its key.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self, Error> {
        let files = [certificate, key].map(Path::to_owned);
        let contents = read(&files)?;
        let acceptor = acceptor(&files, &contents)?;
        Ok(Self(Arc::new(Shared { files, current: RwLock::new((contents, acceptor)) })))
    }

    /// `None` if the handshake fails or takes too long.
    pub(super) async fn accept(&self, stream: TcpStream) -> Option<TlsStream<TcpStream>> {
        let acceptor = self.0.current.read().1.clone();
        let handshake = tokio::time::timeout(HANDSHAKE_LIMIT, acceptor.accept(stream)).await.ok()?;
        handshake.inspect_err(|error| tracing::debug!(%error, "a TLS handshake failed")).ok()
    }

    /// Reloads the certificate whenever its files change, and never returns. If the certificate and the key do not
    /// match, as when only one file has been written so far, the previous pair stays in use.
    pub(super) async fn keep_current(&self) {
        let mut last_complaint = None;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let complaint = self.reload().err().map(|error| error.to_string());
            if let Some(error) = complaint.as_ref().filter(|_| complaint != last_complaint) {
                tracing::warn!(error, "keeping the last certificate");
            }
            last_complaint = complaint;
        }
    }

    fn reload(&self) -> Result<(), Error> {
        let Shared { files, current } = &*self.0;
        let contents = read(files)?;
        if contents != current.read().0 {
            let acceptor = acceptor(files, &contents)?;
            *current.write() = (contents, acceptor);
            tracing::info!("loaded a new certificate");
        }
        Ok(())
    }
}

fn unusable(file: &Path, reason: impl fmt::Display) -> Error {
    Error::Certificate { file: file.into(), reason: reason.to_string() }
}

fn read(files: &[PathBuf; 2]) -> Result<[Vec<u8>; 2], Error> {
    let [certificate, key] =
        files.each_ref().map(|file| fs::read(file).map_err(|error| unusable(file, error)));
    Ok([certificate?, key?])
}

fn acceptor(
    [chain_file, key_file]: &[PathBuf; 2],
    [chain, key]: &[Vec<u8>; 2],
) -> Result<TlsAcceptor, Error> {
    let (chain, key) = (tenure_yaml::decode(chain), tenure_yaml::decode(key));
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(chain.as_bytes()).collect();
    let chain = chain
        .ok()
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| unusable(chain_file, "holds no PEM certificate"))?;
    let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
        .map_err(|_| unusable(key_file, "holds no PEM private key"))?;
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is the provider that kube brings"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| {
            unusable(key_file, format_args!("does not go with {}: {error}", chain_file.display()))
        })?;
    Ok(Arc::new(config).into())
}
