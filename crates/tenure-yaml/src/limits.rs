//! What is refused, so that no input takes endless time or memory.

/// The size of one file or stream. Whoever reads the bytes enforces it.
pub const INPUT_BYTES: usize = 256 << 20;

/// The size of one document.
pub const DOCUMENT_BYTES: usize = 64 << 20;

/// The documents of one stream.
pub const DOCUMENTS: usize = 1_000_000;

/// The values of one object, or the items of one list. No object that a server can store has more, and a tree takes
/// up to a hundred times the memory of its text.
pub const VALUES: usize = 1_000_000;

/// Mappings and lists inside each other. Objects are parsed again by `serde_json`, which stops at 128.
pub const DEPTH: usize = 100;

/// The values that anchors and aliases may copy in one document.
pub const ALIAS_VALUES: Allowance = Allowance { per_byte: 50, at_most: 500_000 };

/// The bytes of text that anchors and aliases may copy in one document.
pub const ALIAS_BYTES: Allowance = Allowance { per_byte: 200, at_most: 16 << 20 };

/// A limit that grows with the document, or else many tiny documents could add up to a bomb.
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
