//! Runs a program that prints manifests, and holds no more of its output than the limits allow.

use std::io::Read;
use std::process::{Command, Output, Stdio};
use std::thread;

use crate::{LoadError, stream};

/// After this many bytes, the pipe of standard error is closed, which ends a program that writes to it without end.
const STDERR_BYTES: u64 = 16 << 20;

/// `name` is what messages call the program.
pub(crate) fn output(name: &str, command: &mut Command) -> Result<Output, LoadError> {
    let unrunnable = |cause| LoadError::Unreadable { input: name.to_owned(), cause };
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(unrunnable)?;
    let pipe = child.stderr.take();
    // The thread is not scoped, because the children of a killed program can keep the pipe open, and joining it would
    // then hang.
    let stderr = thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = pipe.map(|pipe| pipe.take(STDERR_BYTES).read_to_end(&mut bytes));
        bytes
    });
    let stdout = child.stdout.take().map_or(Ok(Vec::new()), |pipe| stream::read(name, pipe));
    if stdout.is_err() {
        _ = child.kill();
    }
    let (status, stdout) = (child.wait().map_err(unrunnable)?, stdout?);
    let stderr = if status.success() { Vec::new() } else { stderr.join().unwrap_or_default() };
    Ok(Output { status, stdout, stderr })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_prints_without_end_is_stopped() {
        let error = output("<yes>", &mut Command::new("yes")).unwrap_err();
        assert_eq!(error.to_string(), "<yes>: the input is larger than 256 MiB");
        let complaints = output("<yes>", Command::new("sh").args(["-c", "yes >&2"])).unwrap();
        assert_eq!((complaints.status.success(), complaints.stderr.len() as u64), (false, STDERR_BYTES));
    }
}
