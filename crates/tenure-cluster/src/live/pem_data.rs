//! Reads the certificates and keys that a kubeconfig gives, either as `NAME-data` or as the file `NAME`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::RootCertStore;

/// The PEM text of the setting `name`. Data wins over a file, and an empty setting counts as left out.
pub(super) fn load(name: &str, data: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>, String> {
    let [data, file] = [data, file].map(|setting| setting.filter(|text| !text.is_empty()));
    match (data, file) {
        // `base64` wraps its output into lines, and kubectl accepts that.
        (Some(data), _) => match STANDARD.decode(String::from_iter(data.split_ascii_whitespace())) {
            Ok(pem) => Ok(Some(pem)),
            Err(_) => Err(format!("its {name}-data is not base64")),
        },
        // The path is not quoted, in case a key was pasted in its place.
        (None, Some(file)) => {
            std::fs::read(file).map(Some).map_err(|error| format!("cannot read its {name} file: {error}"))
        }
        (None, None) => Ok(None),
    }
}

/// The DER of each certificate in PEM text.
pub(super) fn certificates(pem: &[u8]) -> Vec<Vec<u8>> {
    let blocks = pem::parse_many(pem).unwrap_or_default().into_iter();
    blocks.filter(|block| block.tag() == "CERTIFICATE").map(pem::Pem::into_contents).collect()
}

/// The certificates to trust. Like kubectl, it skips those that it cannot parse.
pub(super) fn authorities(name: &str, pem: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    let mut found = certificates(pem);
    found.retain(|der| RootCertStore::empty().add(der.as_slice().into()).is_ok());
    if found.is_empty() { Err(format!("its {name} holds no PEM certificate")) } else { Ok(found) }
}
