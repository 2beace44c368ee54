//! `cargo xtask tables`

use anyhow::{Context, Result};
use tenure_lab::{programs, tables};

pub fn run() -> Result<()> {
    let programs = programs::require()?;
    for (file, generate) in tables::ALL {
        std::fs::write(file, generate(&programs)?).context(file)?;
        eprintln!("Wrote {file}");
    }
    Ok(())
}
