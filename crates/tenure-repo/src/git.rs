//! Asks the user's git about a checkout. No command here writes to it or fetches.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use parking_lot::Mutex;

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
    git.env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null());
    // In a git hook, these name the hook's own repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(variable);
    }
    git
}

/// What the command prints. The error is the first line of git's message.
pub(crate) fn output(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let output =
        git(folder).args(arguments).output().map_err(|cause| format!("git cannot be run: {cause}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => {
            let message = String::from_utf8_lossy(&output.stderr);
            Err(message.lines().next().unwrap_or("git failed").trim_start_matches("fatal: ").to_owned())
        }
    }
}

pub(crate) fn commit_of(root: &Path, revision: &str) -> Result<String, String> {
    let found = output(
        root,
        &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")],
    );
    Ok(found
        .map_err(|_| "git has no such commit here; a shallow clone must fetch it first")?
        .trim()
        .to_owned())
}

/// What `git status` says. Paths are relative to the checkout, and a folder has no trailing slash.
#[derive(Default, Hash)]
pub(crate) struct Status {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// The files that differ from `head`, new ones too.
    pub changed: Vec<String>,
    pub ignored: Vec<String>,
}

pub(crate) fn status(root: &Path) -> Result<Status, String> {
    let flags = [
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
        "--no-renames",
        "--untracked-files=all",
        "--ignored=matching",
    ];
    let mut status = Status::default();
    for line in output(root, &[&["status"][..], &flags].concat())?.split('\0') {
        let path_after = |fields: usize| {
            line.splitn(fields + 1, ' ').nth(fields).map(|it| it.trim_end_matches('/').to_owned())
        };
        match line.split(' ').next() {
            Some("#") if line.starts_with("# branch.oid ") => {
                status.head = path_after(2).filter(|it| it != "(initial)")
            }
            Some("!") => status.ignored.extend(path_after(1)),
            Some("?") => status.changed.extend(path_after(1)),
            Some("1") => status.changed.extend(path_after(8)),
            Some("u") => status.changed.extend(path_after(10)),
            _ => {}
        }
    }
    Ok(status)
}

/// The URLs of the remotes, both as they are configured and as `insteadOf` rewrites them.
pub(crate) fn remotes(root: &Path) -> Vec<String> {
    let listings = [&["config", "--get-regexp", r"^remote\..*\.(push)?url$"][..], &["remote", "--verbose"]];
    let listings = listings.map(|arguments| output(root, arguments).unwrap_or_default());
    let lines = listings.iter().flat_map(|listing| listing.lines());
    lines.filter_map(|line| line.split_whitespace().nth(1)).map(str::to_owned).collect()
}

/// Reads the files of past commits, all through one process.
pub struct Blobs(Mutex<(Child, BufReader<ChildStdout>)>);

impl Blobs {
    pub fn open(root: &Path) -> io::Result<Self> {
        let mut command = git(root);
        command
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        let answers = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self(Mutex::new((child, BufReader::new(answers)))))
    }

    /// Keeps no more than `limit` bytes.
    pub fn read(&self, id: &str, limit: u64) -> io::Result<Vec<u8>> {
        let (child, answers) = &mut *self.0.lock();
        writeln!(child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{id}")?;
        let (mut header, mut bytes) = (String::new(), Vec::new());
        answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or(io::ErrorKind::NotFound)?;
        answers.take(size.min(limit)).read_to_end(&mut bytes)?;
        // A line break follows the content.
        io::copy(&mut answers.take(size.saturating_sub(limit) + 1), &mut io::sink())?;
        Ok(bytes)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.0.get_mut().0.wait();
    }
}
