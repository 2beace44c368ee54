//! `cargo xtask tables`

use anyhow::{Context, Result};
use tenure_lab::{programs, tables};

pub fn run() -> Result<()> {
    let table = tables::generate(&programs::require()?)?;
    std::fs::write(tables::FILE, table).context(tables::FILE)?;
    eprintln!("Wrote {}", tables::FILE);
    Ok(())
}
