//! Which certificates are accepted, from the server and from the user.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    date_time_ymd,
};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ServerConfig, SignatureScheme, SupportedProtocolVersion};
use serde_json::{Value, json};
use x509_cert::der::{Any, Decode, Encode};

use super::mock::{Mock, connect};
use crate::live::environment::Environment;
use crate::live::target::Target;
use crate::live::tls;

/// A certificate for 127.0.0.1, and its key.
pub(super) struct Pair {
    params: CertificateParams,
    der: Vec<u8>,
    key: KeyPair,
}

impl Pair {
    fn new(issuer: Option<&Self>, change: impl Fn(&mut CertificateParams)) -> Self {
        let (mut params, key) =
            (CertificateParams::new(["127.0.0.1".into()]).unwrap(), KeyPair::generate().unwrap());
        match issuer {
            None => params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained),
            Some(_) => params.distinguished_name.push(DnType::CommonName, "issued"),
        }
        change(&mut params);
        let certificate = match issuer {
            None => params.self_signed(&key),
            Some(issuer) => params.signed_by(&key, &Issuer::from_params(&issuer.params, &issuer.key)),
        };
        Self { params, der: certificate.unwrap().der().to_vec(), key }
    }

    /// Self-signed and marked as an authority, as `openssl req -x509` makes it.
    pub fn authority() -> Self {
        Self::new(None, |_| {})
    }

    pub fn issue(&self) -> Self {
        Self::new(Some(self), |_| {})
    }

    pub fn pem(&self) -> String {
        pem::encode(&pem::Pem::new("CERTIFICATE", self.der.clone()))
    }

    pub fn server(&self) -> ServerConfig {
        self.server_speaking(&TLS13)
    }

    fn server_speaking(&self, version: &'static SupportedProtocolVersion) -> ServerConfig {
        let key =
            rustls::crypto::ring::sign::any_supported_type(&self.key.serialize_der().try_into().unwrap());
        let identity = SingleCertAndKey::from(CertifiedKey::new(vec![self.der.clone().into()], key.unwrap()));
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but is the provider that kube brings"
        )]
        let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let builder = builder.with_protocol_versions(&[version]).unwrap();
        builder.with_no_client_auth().with_cert_resolver(Arc::new(identity))
    }

    /// Drops the first and last field, the version and the extensions. Only a server would check the signature.
    fn into_v1(self) -> Self {
        let mut parts = Vec::<Any>::from_der(&self.der).unwrap();
        let fields: Vec<Any> = parts[0].decode_as().unwrap();
        parts[0] = Any::encode_from(&fields[1..fields.len() - 1].to_vec()).unwrap();
        Self { der: parts.to_der().unwrap(), ..self }
    }
}

/// Base64 in lines, as the `base64` program prints it.
pub(super) fn wrapped(text: &str) -> String {
    let encoded = STANDARD.encode(text);
    encoded.as_bytes().chunks(76).map(|line| format!("{}\r\n", str::from_utf8(line).unwrap())).collect()
}

/// "connected", or the error.
fn outcome(server: ServerConfig, trusted: &str, mut cluster: Value) -> String {
    let mock = Mock::secure(server, |_, _| None);
    cluster["server"] = mock.url().into();
    cluster["certificate-authority-data"] = wrapped(trusted).into();
    connect(&mock.connection(cluster, json!({})))
        .map_or_else(|error| error.to_string(), |_| "connected".into())
}

#[track_caller]
fn assert_outcome(server: ServerConfig, trusted: &Pair, expected: &str) {
    let outcome = outcome(server, &trusted.pem(), json!({}));
    assert!(outcome.to_lowercase().contains(expected), "{outcome}");
}

#[test]
fn a_server_is_trusted_through_its_issuer_or_its_own_certificate() {
    let authority = Pair::authority();
    let issued = authority.issue();
    assert_outcome(issued.server(), &authority, "connected");
    assert_outcome(issued.server(), &issued, "connected");
    assert_outcome(authority.server(), &authority, "connected");
    assert_outcome(authority.server_speaking(&TLS12), &authority, "connected");
}

#[test]
fn a_certificate_that_only_resembles_the_trusted_one_is_refused() {
    let authority = Pair::authority();
    assert_outcome(authority.issue().server(), &authority.issue(), "unknownissuer");
    assert_outcome(Pair::authority().issue().server(), &authority, "badsignature");
    assert_outcome(Pair::authority().server(), &authority, "invalid peer certificate");
}

#[test]
fn name_dates_and_purpose_count_however_the_certificate_is_trusted() {
    type Change = fn(&mut CertificateParams);
    let faults: [(Change, &str); 4] = [
        (
            |params| params.subject_alt_names = vec![rcgen::SanType::IpAddress([127, 0, 0, 2].into())],
            "not valid for name",
        ),
        (|params| params.not_after = date_time_ymd(2001, 1, 1), "expired"),
        (|params| params.not_before = date_time_ymd(2999, 1, 1), "yet"),
        (
            |params| params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth],
            "invalid peer certificate",
        ),
    ];
    let authority = Pair::authority();
    for (change, expected) in faults {
        let (own, issued) = (Pair::new(None, change), Pair::new(Some(&authority), change));
        assert_outcome(own.server(), &own, expected);
        assert_outcome(issued.server(), &authority, expected);
    }
}

#[test]
fn a_server_must_hold_the_key_of_the_trusted_certificate() {
    let copied = Pair { key: KeyPair::generate().unwrap(), ..Pair::authority() };
    for version in [&TLS12, &TLS13] {
        assert_outcome(copied.server_speaking(version), &copied, "badsignature");
    }
}

#[test]
fn the_same_rules_hold_through_a_proxy() {
    let (own, proxy) = (Pair::authority(), Mock::tunnel());
    let cluster = json!({"proxy-url": format!("http://me:p%40ss@{}", proxy.address)});
    assert_eq!(outcome(own.server(), &own.pem(), cluster.clone()), "connected");
    assert_eq!(
        proxy.headers("Proxy-Auth"),
        [format!("Proxy-Authorization: Basic {}", STANDARD.encode("me:p@ss"))]
    );
    assert!(outcome(Pair::authority().server(), &own.pem(), cluster).contains("invalid peer certificate"));
}

#[test]
fn an_unreadable_certificate_in_a_bundle_is_skipped() {
    let (own, junk) = (Pair::authority(), Pair { der: b"junk".to_vec(), ..Pair::authority() }.pem());
    assert_eq!(outcome(own.server(), &format!("{junk}# ours\n{}", own.pem()), json!({})), "connected");
    assert!(outcome(own.server(), &junk, json!({})).ends_with("holds no PEM certificate"));
}

/// The certificate that this user would show to a server.
fn presented(mock: &Mock, user: Value) -> Result<Option<Vec<u8>>, String> {
    let target = Target::load(&Environment::default(), &mock.connection(mock.cluster(), user)).unwrap();
    let tls = tls::client_config(&target.config).map_err(|error| error.to_string())?;
    let identity = tls.client_auth_cert_resolver.resolve(&[], &[SignatureScheme::ECDSA_NISTP256_SHA256]);
    Ok(identity.map(|identity| identity.cert[0].to_vec()))
}

#[test]
fn a_client_certificate_may_be_x509_v1_but_must_match_its_key() {
    let (mock, v1) = (Mock::healthy(), Pair::authority().issue().into_v1());
    let with_key = |key: &str| {
        presented(
            &mock,
            json!({"client-certificate-data": wrapped(&v1.pem()), "client-key-data": wrapped(key)}),
        )
    };
    assert_eq!(with_key(&v1.key.serialize_pem()), Ok(Some(v1.der.clone())));
    assert_eq!(
        with_key(&KeyPair::generate().unwrap().serialize_pem()).unwrap_err(),
        "its client-key does not belong to its client-certificate"
    );
    assert_eq!(with_key("hunter2").unwrap_err(), "its client-key holds no unencrypted PEM key");
}

#[test]
fn empty_data_gives_way_to_a_file_which_may_hold_both_certificate_and_key() {
    let (mock, pair) = (Mock::healthy(), Pair::authority().issue());
    // `openssl ecparam -genkey` writes such a block before the key.
    let parameters = pem::encode(&pem::Pem::new("EC PARAMETERS", *b"curve"));
    mock.write("me.pem", [pair.pem(), parameters, pair.key.serialize_pem()].concat());
    let user = json!({
        "client-certificate-data": "", "client-certificate": "me.pem", "client-key-data": "", "client-key": "me.pem",
    });
    assert_eq!(presented(&mock, user), Ok(Some(pair.der)));
    assert_eq!(presented(&mock, json!({"client-certificate-data": "", "client-key": "me.pem"})), Ok(None));
}
