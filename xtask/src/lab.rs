//! `cargo xtask lab`

use anyhow::Result;
use tenure_lab::{Lab, Options, programs};

pub fn run() -> Result<()> {
    let lab = Lab::start(programs::require()?, Options::default())?;
    for (name, value) in lab.variables() {
        println!("export {name}='{}'", value.display());
    }
    println!("# With those set: cargo test --test cluster NAME");
    println!(
        "# To look inside: \"${}/kubectl\" --kubeconfig '{}'",
        programs::PROGRAMS_VARIABLE,
        lab.admin().kubeconfig().display()
    );
    println!("# Ctrl-C stops the lab and deletes it.");
    loop {
        std::thread::park();
    }
}
