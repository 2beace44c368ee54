//! A short fingerprint of some text.

use sha2::{Digest, Sha256};

/// The first 96 bits of its SHA-256, in hexadecimal. Stored `EditRecord`s hold these, so it must not change.
pub fn digest(text: &str) -> String {
    Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}
