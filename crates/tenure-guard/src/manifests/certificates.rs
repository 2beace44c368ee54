//! The server's certificate: made here, or asked of cert-manager.

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use super::Workload;
use crate::{Certificates, Error};

const DAY: std::time::Duration = std::time::Duration::from_secs(24 * 3600);

impl Workload<'_> {
    /// The objects that provide the TLS Secret, and the webhooks' `caBundle`. With cert-manager the bundle is `None`,
    /// since cert-manager injects it.
    pub fn certificate(&self) -> Result<(Vec<Value>, Option<String>), Error> {
        let host = format!("{}.{}.svc", self.name, self.namespace);
        if self.certificates == Certificates::CertManager {
            return Ok((self.ask_cert_manager(&host), None));
        }
        let [authority, certificate, key] = generate(&host)
            .map_err(|error| Error::Install(format!("cannot make a certificate: {error}")))?
            .map(|pem| BASE64_STANDARD.encode(pem));
        let body = json!({"type": "kubernetes.io/tls", "data": {"ca.crt": authority, "tls.crt": certificate, "tls.key": key}});
        Ok((vec![self.object("v1", "Secret", &self.tls_secret(), body)], Some(authority)))
    }

    /// Has cert-manager make a CA and a serving certificate. The CA outlives the serving certificate, so that a
    /// renewal needs no new `caBundle`.
    fn ask_cert_manager(&self, host: &str) -> Vec<Value> {
        let object = |kind, name: &str, spec: Value| {
            self.object("cert-manager.io/v1", kind, name, json!({"spec": spec}))
        };
        let (root, authority) = (format!("{}-root", self.name), format!("{}-ca", self.name));
        let issuing = json!({
            "isCA": true,
            "commonName": authority,
            "duration": "87600h",
            "secretName": authority,
            "issuerRef": {"name": root},
        });
        let serving =
            json!({"dnsNames": [host], "secretName": self.tls_secret(), "issuerRef": {"name": authority}});
        vec![
            object("Issuer", &root, json!({"selfSigned": {}})),
            object("Certificate", &authority, issuing),
            object("Issuer", &authority, json!({"ca": {"secretName": authority}})),
            object("Certificate", self.name, serving),
        ]
    }
}

/// Returns the CA certificate, the serving certificate and the serving certificate's key, as PEM.
fn generate(host: &str) -> Result<[String; 3], rcgen::Error> {
    let params = |name: &str, hosts: Vec<String>| {
        let mut params = CertificateParams::new(hosts)?;
        params.distinguished_name.push(DnType::CommonName, name);
        let now = std::time::SystemTime::now();
        (params.not_before, params.not_after) = ((now - DAY).into(), (now + DAY * 3650).into());
        Ok::<_, rcgen::Error>(params)
    };
    let mut issuing = params("tenure-guard authority", Vec::new())?;
    issuing.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    issuing.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(issuing, KeyPair::generate()?)?;

    let mut serving = params("tenure-guard server", vec![host.into()])?;
    serving.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    serving.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    Ok([authority.pem(), serving.signed_by(&key, &authority)?.pem(), key.serialize_pem()])
}

/// A `caBundle` from a user's file.
pub(super) fn authority(file: &[u8]) -> Result<String, Error> {
    let pem = tenure_yaml::decode(file);
    if pem.contains("PRIVATE KEY") {
        return Err(Error::Install(
            "the authority's file holds a private key, which would be published".into(),
        ));
    }
    CertificateDer::from_pem_slice(pem.as_bytes())
        .map(|_| BASE64_STANDARD.encode(pem.as_bytes()))
        .map_err(|_| Error::Install("the authority's file holds no PEM certificate".into()))
}
