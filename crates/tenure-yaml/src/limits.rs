//! Limits on input, so that no input takes endless time or memory.

/// The size of one file or stream. Whoever reads the bytes enforces it.
pub const INPUT_BYTES: usize = 256 << 20;

/// The size of one document.
pub const DOCUMENT_BYTES: usize = 64 << 20;

/// The number of documents in one stream.
pub const DOCUMENTS: usize = 1_000_000;

/// The number of values in one object, or of items in one list. No object that a server can store has more, and a tree
/// takes up to a hundred times the memory of its text.
pub const VALUES: usize = 1_000_000;

/// How deeply mappings and lists may nest. Objects are parsed again by `serde_json`, which stops at 128.
pub const DEPTH: usize = 100;

/// The values that anchors and aliases may copy in one document.
pub const ALIAS_VALUES: Allowance = Allowance { per_byte: 50, at_most: 500_000 };

/// The bytes of text that anchors and aliases may copy in one document.
pub const ALIAS_BYTES: Allowance = Allowance { per_byte: 200, at_most: 16 << 20 };

/// A limit that grows with the size of the document. With a fixed limit, many tiny documents could each expand that
/// far, and together exhaust the memory.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub per_byte: usize,
    pub at_most: usize,
}

impl Allowance {
    pub(crate) fn for_document(self, text: &str) -> usize {
        self.per_byte.saturating_mul(text.len()).min(self.at_most)
    }
}
