//! The command as a user meets it, with the demo's recording in place of a cluster.

#![cfg(test)]

mod bad_input;
mod build;
mod environments;
mod first_formats;
#[cfg(unix)]
mod full_disk;
mod init;
mod integrity;
#[cfg(target_os = "linux")]
mod limits;
mod plugins;
mod policy;
mod saved_forms;
mod terminal;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// An empty home folder that holds the recording as `shop.snapshot`.
struct Home(tempfile::TempDir);

#[derive(Debug)]
struct Run {
    code: i32,
    out: String,
    err: String,
}

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::copy(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("demo/shop.snapshot"),
            home.path("shop.snapshot"),
        )
        .unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        self.prepared(Command::new(env!("CARGO_BIN_EXE_tenure")), arguments)
    }

    fn prepared(&self, mut command: Command, arguments: &str) -> Command {
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env_clear()
            .env("HOME", self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str) -> Run {
        finish(&mut self.command(arguments), "")
    }

    /// Runs it from a shell that has first run `setup`, such as a `ulimit`.
    #[cfg(unix)]
    fn run_after(&self, setup: &str, arguments: &str) -> Run {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!(r#"{setup}; exec "$0" "$@""#), env!("CARGO_BIN_EXE_tenure")]);
        finish(&mut self.prepared(shell, arguments), "")
    }

    fn diff(&self, manifest: &str) -> Run {
        finish(&mut self.command("diff --from shop.snapshot -f -"), manifest)
    }
}

fn finish(command: &mut Command, stdin: &str) -> Run {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

impl Run {
    #[track_caller]
    fn succeeds(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    /// Checks that Tenure could not run, and that it names these causes.
    #[track_caller]
    fn refuses_for(&self, causes: &[&str]) {
        assert_eq!(self.code, 2, "{self:?}");
        assert!(causes.iter().all(|cause| self.err.contains(cause)), "{causes:?}: {self:?}");
    }
}
