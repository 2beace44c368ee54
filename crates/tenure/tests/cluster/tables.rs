//! The generated table says what the server says.

use std::path::Path;

use tenure_lab::{programs, tables};

#[test]
fn the_built_in_table_is_what_the_server_gives() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(tables::FILE);
    let committed = std::fs::read_to_string(file).unwrap();
    let generated = tables::generate(&programs::require().unwrap()).unwrap();
    let difference = similar::TextDiff::from_lines(&committed, &generated);
    assert!(committed == generated, "run `cargo xtask tables`:\n{}", difference.unified_diff());
}
