//! The TLS settings of a connection. kube's own refuse some certificates that kubectl accepts.

use std::sync::Arc;

use hyper_rustls::builderstates::WantsProtocols1;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use kube::Config;
use kube::client::ConfigExt;
use kube::config::AuthInfo;
use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use secrecy::ExposeSecret;
use tower::BoxError;
use x509_cert::Certificate;
use x509_cert::der::{Decode, Encode};

use super::pem_data;
use super::verifier::Verifier;

pub(super) fn client_config(config: &Config) -> Result<ClientConfig, BoxError> {
    // kube still sets up the system's trust store, and `insecure-skip-tls-verify`.
    let mut anonymous = config.clone();
    anonymous.auth_info = AuthInfo::default();
    let mut tls = anonymous.rustls_client_config()?;
    let provider = tls.crypto_provider().clone();
    if let Some(authorities) = config.root_cert.as_ref().filter(|_| !config.accept_invalid_certs) {
        tls.dangerous().set_certificate_verifier(Arc::new(Verifier::new(authorities, provider.clone())?));
    }
    if let Some(identity) = identity(&config.auth_info, &provider)? {
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    }
    Ok(tls)
}

/// Expects the certificate to have the name in `tls-server-name`, if that is set.
pub(super) fn connector(
    config: &Config,
    tls: &ClientConfig,
) -> Result<HttpsConnectorBuilder<WantsProtocols1>, BoxError> {
    let builder = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http();
    Ok(match config.tls_server_name.clone() {
        Some(name) => builder.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?)),
        None => builder,
    })
}

/// The user's client certificate with its key.
fn identity(user: &AuthInfo, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, String> {
    let (data, file) = (user.client_certificate_data.as_deref(), user.client_certificate.as_deref());
    let Some(chain) = pem_data::load("client-certificate", data, file)? else { return Ok(None) };
    let chain = Vec::from_iter(pem_data::certificates(&chain).into_iter().map(CertificateDer::from));
    let certificate = chain.first().ok_or("its client-certificate holds no PEM certificate")?;

    let data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
    let key = pem_data::load("client-key", data, user.client_key.as_deref())?
        .ok_or("it has a client-certificate but no client-key")?;
    let key =
        PrivateKeyDer::from_pem_slice(&key).map_err(|_| "its client-key holds no unencrypted PEM key")?;
    let key = provider.key_provider.load_private_key(key).map_err(
        |_| "its client-key is of an unsupported type: use RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519",
    )?;
    // rustls would make this check itself, but with a parser that refuses X.509 v1.
    if let Some((certified, held)) = public_key(certificate).zip(key.public_key())
        && certified != *held
    {
        return Err("its client-key does not belong to its client-certificate".into());
    }
    Ok(Some(CertifiedKey::new(chain, key)))
}

/// `None` if the certificate cannot be parsed, which leaves it for the server to judge.
fn public_key(certificate: &[u8]) -> Option<Vec<u8>> {
    Certificate::from_der(certificate).ok()?.tbs_certificate().subject_public_key_info().to_der().ok()
}
