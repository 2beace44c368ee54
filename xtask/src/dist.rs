//! `cargo xtask dist`

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const TARGETS: [&str; 5] = [
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-musl",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-gnu",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// The platforms to build for. By default, those of macOS on a Mac, and the others elsewhere
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// Only check the types, and pack nothing
    #[arg(long)]
    check: bool,
    /// Compile the standard library from `rust-src`, where the toolchain lacks it for a target
    #[arg(long)]
    build_std: bool,
    #[arg(long, default_value = "release")]
    profile: String,
    /// Refuse to build unless this tag names the version
    #[arg(long)]
    tag: Option<String>,
}

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(arguments.tag.as_ref().is_none_or(|tag| tag == TAG), "by Cargo.toml, the tag must be {TAG}");
    let output = env::current_exe()?.ancestors().nth(2).context("no target folder")?.to_owned();
    let is_wanted = |target: &&str| match arguments.targets.as_slice() {
        [] => is_mac(target) == cfg!(target_os = "macos"),
        named => named.iter().any(|it| it == target),
    };
    for target in TARGETS.into_iter().filter(is_wanted) {
        succeed(&mut build(target, arguments))?;
        if !arguments.check {
            let built = output.join(target).join(&arguments.profile);
            println!("{}", pack(target, &built, &output.join("dist"))?.display());
        }
    }
    Ok(())
}

fn is_mac(target: &str) -> bool {
    target.ends_with("darwin")
}

/// Zig is the C compiler and linker for every platform, but linking for macOS takes the frameworks of Apple's SDK.
fn build(target: &str, Arguments { check, build_std, profile, .. }: &Arguments) -> Command {
    let program = if is_mac(target) && cfg!(target_os = "macos") { env!("CARGO") } else { "cargo-zigbuild" };
    let mut cargo = crate::cargo::like_cargo(program);
    cargo.arg(if *check { "check" } else { "rustc" });
    cargo.args([
        "--locked",
        "--package",
        "tenure",
        "--bin",
        "tenure",
        "--target",
        target,
        "--profile",
        profile,
    ]);
    if *build_std {
        cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std");
        // The C library's start-up files come with the prebuilt standard library, so here Zig must supply them.
        if !check && target.ends_with("musl") {
            cargo.args(["--", "-Clink-self-contained=no"]);
        }
    }
    cargo
}

fn archive_name(target: &str) -> String {
    format!("tenure-{TAG}-{target}.{}", if target.contains("windows") { "zip" } else { "tar.gz" })
}

fn pack(target: &str, built: &Path, dist: &Path) -> Result<PathBuf> {
    fs::create_dir_all(dist)?;
    fs::copy("LICENSE", built.join("LICENSE"))?;
    let archive = dist.join(archive_name(target));
    let (packer, flag, binary) =
        if target.contains("windows") { ("zip", "-qFS", "tenure.exe") } else { ("tar", "-czf", "tenure") };
    // Without the variable, the tar of macOS adds files that hold extended attributes.
    let mut pack = Command::new(packer);
    succeed(
        pack.env("COPYFILE_DISABLE", "1")
            .current_dir(built)
            .arg(flag)
            .arg(&archive)
            .args([binary, "LICENSE"]),
    )?;
    Ok(archive)
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}

#[test]
fn krew_and_binstall_ask_for_the_archives_by_their_names() {
    let krew = include_str!("../../release/krew.template.yaml").replace("@TAG@", TAG);
    let manifest = include_str!("../../crates/tenure/Cargo.toml");
    for target in TARGETS {
        let name = archive_name(target);
        assert!(krew.contains(&format!("/{TAG}/{name}\"")), "{name}");
        let template = name.replace(TAG, "v{ version }").replace(target, "{ target }");
        assert!(manifest.contains(&format!("/v{{ version }}/{template}\"")), "{template}");
    }
}
