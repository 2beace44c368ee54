//! Helm's encoding of a release record. It shares no code with the product, which it is used to check.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};

/// The text of a record, from a Secret's `data.release`.
pub fn from_secret(data: &str) -> String {
    from_config_map(&String::from_utf8(BASE64_STANDARD.decode(data).unwrap()).unwrap())
}

/// The text of a record, from a ConfigMap's `data.release`.
pub fn from_config_map(data: &str) -> String {
    let bytes = BASE64_STANDARD.decode(data).unwrap();
    if bytes.starts_with(&[0x1f, 0x8b]) {
        std::io::read_to_string(GzDecoder::new(&bytes[..])).unwrap()
    } else {
        String::from_utf8(bytes).unwrap()
    }
}

/// A Secret's `data.release` for the text of a record.
pub fn to_secret(record: &str) -> String {
    let mut packed = Vec::new();
    GzEncoder::new(record.as_bytes(), Compression::default()).read_to_end(&mut packed).unwrap();
    BASE64_STANDARD.encode(BASE64_STANDARD.encode(packed))
}
