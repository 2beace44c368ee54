//! An object as YAML, with each field's writers in a gutter.

use jiff::Timestamp;
use tenure_core::drift::{Actor, Writer};
use tenure_core::history::BlameReport;

use super::style::{CAUTION, QUIET, WRITER, paint, plain, width};
use super::{subject, words};

const LONGEST_NAME: usize = 48;
/// The last-applied annotation is one line that holds the whole object.
const LONGEST_LINE: usize = 160;
const LEGEND: &str =
    "A time is that manager's last write to any field of the object, which need not be this one.";

pub fn render(report: &BlameReport) -> String {
    subject::framed(&report.heading, || {
        let now = report.heading.cluster.snapshot_time.unwrap_or_else(Timestamp::now);
        let mut rows = Vec::new();
        for (index, line) in report.lines.iter().enumerate() {
            let is_first = index.checked_sub(1).is_none_or(|before| report.lines[before].field != line.field);
            let text = words::shorten(&plain(&line.text), LONGEST_LINE);
            match line
                .field
                .filter(|_| is_first)
                .and_then(|field| report.fields.get(field))
                .map(|field| &field.by[..])
            {
                None => rows.push((Default::default(), text)),
                Some([]) => rows.push(([paint(QUIET, "no owner"), String::new(), String::new()], text)),
                Some([first, others @ ..]) => {
                    rows.push((gutter(first, "", now), text));
                    rows.extend(
                        others.iter().map(|other| (gutter(other, "shared with ", now), String::new())),
                    );
                }
            }
        }
        let widths =
            [0, 1, 2].map(|column| rows.iter().map(|(gutter, _)| width(&gutter[column])).max().unwrap_or(0));
        let line = |(gutter, text): &([String; 3], String)| {
            let cells = gutter
                .iter()
                .zip(widths)
                .map(|(cell, widest)| format!("{cell}{:1$} ", "", widest - width(cell)));
            format!("{}{} {text}", String::from_iter(cells), paint(QUIET, "│")).trim_end().to_owned() + "\n"
        };
        format!("{}\n{}\n", String::from_iter(rows.iter().map(line)), paint(QUIET, LEGEND))
    })
}

fn gutter(writer: &Writer, prefix: &str, now: Timestamp) -> [String; 3] {
    let name = super::field::writers(&[Writer { time: None, ..writer.clone() }], now);
    let class = serde_json::to_value(writer.actor).unwrap_or_default();
    [
        paint(
            if writer.actor == Actor::Person { CAUTION } else { WRITER },
            &format!("{prefix}{}", words::shorten(&name, LONGEST_NAME)),
        ),
        paint(QUIET, class.as_str().unwrap_or_default()),
        paint(QUIET, &writer.time.map(|time| words::ago(time, now)).unwrap_or_default()),
    ]
}
