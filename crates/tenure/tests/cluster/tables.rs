//! The generated tables say what the server says.

use std::path::Path;

use tenure_lab::{programs, tables};

#[test]
fn the_built_in_tables_are_what_the_server_gives() {
    for (file, generate) in tables::ALL {
        let committed =
            std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file)).unwrap();
        let generated = generate(&programs::require().unwrap()).unwrap();
        let difference = similar::TextDiff::from_lines(&committed, &generated);
        assert!(committed == generated, "run `cargo xtask tables`:\n{}", difference.unified_diff());
    }
}
