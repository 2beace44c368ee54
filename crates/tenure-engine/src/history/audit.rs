//! Reads audit logs as streams.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tenure_cluster::{Form, consume_at_once};
use tenure_core::history::{AuditLog, Cover, Entry, Source, Timeline};
use tenure_core::{Gap, Reason};

use super::Inquiry;
use crate::{Error, read_as};

/// An event holds at most two objects, and the API server takes 3 MiB for one.
const LONGEST_LINE: u64 = 16 << 20;

pub(super) fn read(
    Inquiry { reader, scope, differ, .. }: Inquiry<'_>,
    files: &[PathBuf],
) -> Result<Timeline, Error> {
    let (mut log, mut timeline) = (AuditLog::new(scope, reader.discovery(), differ), Timeline::default());
    for file in files {
        let name = file.display();
        let (bad_lines, end) = add(file, &mut log);
        let Some([from, to]) = log.take_span() else {
            let cause = end
                .err()
                .map_or("it has no audit event in JSON; a compressed log must end in .gz".to_owned(), |it| {
                    it.to_string()
                });
            return Err(Error::History(format!("{name}: {cause}")));
        };
        timeline.covers.push(Cover {
            source: Source::Audit,
            from,
            to,
            detail: "the writes that the audit policy logs",
        });
        let bad = bad_lines
            .first()
            .map(|line| format!("{name}:{line}: this is not an audit event ({} in all)", bad_lines.len()));
        let details =
            bad.into_iter().chain(end.err().map(|cause| format!("{name} is not read to its end: {cause}")));
        timeline.gaps.extend(details.map(|detail| Gap::general(Reason::ReadFailed, detail)));
    }
    let stands = |entry: Entry| {
        let live =
            AuditLog::is_doubtful(&entry).then(|| read_as(reader, &entry.object, Form::Metadata).present());
        live.flatten().is_none_or(|live| !AuditLog::is_refuted(&entry, &live)).then_some(entry)
    };
    timeline.entries.extend(consume_at_once(log.into_entries().collect(), stands).into_iter().flatten());
    Ok(timeline)
}

/// Returns the numbers of the lines that are no events, and how the reading ended.
fn add(file: &Path, log: &mut AuditLog<'_>) -> (Vec<usize>, io::Result<()>) {
    let mut bad_lines = Vec::new();
    let mut read = || {
        let opened = File::open(file)?;
        let is_compressed = file.extension().is_some_and(|it| it == "gz");
        let stream: Box<dyn Read> =
            if is_compressed { Box::new(MultiGzDecoder::new(opened)) } else { Box::new(opened) };
        let (mut stream, mut line) = (BufReader::with_capacity(1 << 16, stream), Vec::new());
        for number in 1.. {
            line.clear();
            match stream.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64 {
                0 => break,
                LONGEST_LINE => {
                    return Err(io::Error::other(format!(
                        "line {number} is longer than {} MiB",
                        LONGEST_LINE >> 20
                    )));
                }
                // The server may be in the middle of the last line.
                _ if log.add(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))
                    || line.trim_ascii().is_empty()
                    || !line.ends_with(b"\n") => {}
                _ => bad_lines.push(number),
            }
        }
        Ok(())
    };
    let end = read();
    (bad_lines, end)
}
