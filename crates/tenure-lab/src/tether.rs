//! Processes and folders that cannot outlive their owner, even one that is killed outright.
//!
//! A shell waits on a pipe that only the owner holds open. However the owner ends, the kernel closes
//! the pipe and the shell cleans up. The shell has a process group of its own, out of reach of Ctrl-C.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

pub(crate) const SHELL: &str = "/bin/sh";
const RUN: &str = r#"exec 3<&0; { read -r _ <&3; kill -s KILL 0; } & exec "$@""#;

pub(crate) struct Tether(Child);

impl Tether {
    /// Runs a program with an empty environment, so that no proxy or kubeconfig of the user's reaches it.
    pub fn run(program: &Path, arguments: &[String], log: File) -> io::Result<Self> {
        let mut shell = shell(Command::new(SHELL), RUN);
        shell.arg(program).args(arguments).env_clear().stdout(log.try_clone()?).stderr(log);
        // Trades memory for time: by default the API server spends much of its own collecting garbage.
        shell.env("GOGC", "400");
        shell.spawn().map(Self)
    }

    /// Runs a program through a command for [`SHELL`] that has its environment and output already.
    pub fn run_in<'a>(
        prepared: Command,
        program: &Path,
        arguments: impl Iterator<Item = &'a str>,
    ) -> io::Result<Self> {
        shell(prepared, RUN).arg(program).args(arguments).spawn().map(Self)
    }

    pub fn process_id(&self) -> u32 {
        self.0.id()
    }

    /// Deletes a folder at the end. The second try is for files that a dying program still wrote.
    pub fn delete(folder: &Path) -> io::Result<Self> {
        let mut shell = shell(Command::new(SHELL), r#"read -r _; rm -rf "$1" || rm -rf "$1""#);
        shell.arg(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    pub fn has_ended(&mut self) -> io::Result<bool> {
        Ok(self.0.try_wait()?.is_some())
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.0.wait();
    }
}

fn shell(mut shell: Command, script: &str) -> Command {
    shell.args(["-c", script, "tether"]).stdin(Stdio::piped()).process_group(0);
    shell
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::os::fd::OwnedFd;
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_program_is_killed_when_its_owners_pipe_closes() {
        let (output, log) = io::pipe().unwrap();
        let arguments = ["-c", "echo started; exec /bin/sleep 60"].map(String::from);
        let mut tether = Tether::run(Path::new("/bin/sh"), &arguments, OwnedFd::from(log).into()).unwrap();
        assert_eq!(BufReader::new(output).lines().next().unwrap().unwrap(), "started");
        drop(tether.0.stdin.take());
        assert_eq!(tether.0.wait().unwrap().signal(), Some(9));
    }

    #[test]
    fn a_folder_is_deleted_with_its_tether() {
        let folder = tempfile::tempdir().unwrap();
        let tether = Tether::delete(folder.path()).unwrap();
        std::fs::write(folder.path().join("log"), "").unwrap();
        drop(tether);
        assert!(!folder.path().exists());
    }
}
