//! Runs a program that prints manifests, and holds no more of its output than the limits allow.

use std::io::Read;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::{LoadError, stream};

/// After this many bytes, the pipe of standard error is closed, which ends a program that writes to it without end.
const STDERR_BYTES: u64 = 16 << 20;

/// `name` is what messages call the program.
pub(crate) fn output(name: &str, command: &mut Command) -> Result<Output, LoadError> {
    output_within(name, command, None)
}

/// As [`output`], but kills a program that takes longer than `limit`.
pub fn output_within(
    name: &str,
    command: &mut Command,
    limit: Option<Duration>,
) -> Result<Output, LoadError> {
    let unrunnable = |cause| LoadError::Unreadable { input: name.to_owned(), cause };
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(unrunnable)?;
    let (start, limit) = (Instant::now(), limit.unwrap_or(Duration::MAX));
    let (left, late) =
        (|| limit.saturating_sub(start.elapsed()), || LoadError::TimedOut { input: name.to_owned(), limit });
    let (stdout, stderr, input) = (child.stdout.take(), child.stderr.take(), name.to_owned());
    let stdout = in_background(move || stdout.map_or(Ok(Vec::new()), |pipe| stream::read(&input, pipe)));
    let stderr = in_background(move || {
        let mut bytes = Vec::new();
        _ = stderr.map(|pipe| pipe.take(STDERR_BYTES).read_to_end(&mut bytes));
        bytes
    });
    let mut finish = || {
        let stdout = stdout.recv_timeout(left()).map_err(|_| late())??;
        loop {
            match child.try_wait().map_err(unrunnable)? {
                Some(status) if status.success() => return Ok(Output { status, stdout, stderr: Vec::new() }),
                Some(status) => {
                    return Ok(Output {
                        status,
                        stdout,
                        stderr: stderr.recv_timeout(left()).unwrap_or_default(),
                    });
                }
                None if left().is_zero() => return Err(late()),
                None => thread::sleep(Duration::from_micros(200)),
            }
        }
    };
    finish().inspect_err(|_| _ = child.kill().and_then(|()| child.wait()))
}

/// The thread is never joined, because the children of a killed program can keep its pipes open.
fn in_background<T: Send + 'static>(read: impl FnOnce() -> T + Send + 'static) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || _ = sender.send(read()));
    receiver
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

    #[test]
    fn a_program_that_hangs_is_stopped_even_if_it_has_closed_its_output() {
        for script in ["exec sleep 600", "exec sleep 600 >&-"] {
            let hung = output_within(
                "<sh>",
                Command::new("sh").args(["-c", script]),
                Some(Duration::from_millis(50)),
            );
            assert_eq!(hung.unwrap_err().to_string(), "<sh> did not finish in 0.05 s");
        }
    }
}
