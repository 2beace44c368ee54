//! Findings in manifests, in the form that editors and CI systems link to a line.

use tenure_declare::check::{CheckReport, Finding, Severity};

use super::style::{BAD, CAUTION, GOOD, QUIET, STRONG, paint, plain};
use super::words;

pub fn render(report: &CheckReport) -> String {
    let mut text: String = report.findings.iter().map(finding).collect();
    text += &super::gaps(&report.coverage.gaps);
    text.extend(
        report.left_out.iter().map(|what| format!("{} {}\n", paint(QUIET, "left out:"), plain(what))),
    );
    text += if text.is_empty() { "" } else { "\n" };
    let counts =
        [(report.errors(), "error", BAD), (report.findings.len() - report.errors(), "warning", CAUTION)];
    let counts = counts
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, style)| paint(style, &words::count(count, noun)));
    let mut counts: Vec<String> = counts.collect();
    counts.extend(counts.is_empty().then(|| paint(GOOD, "no findings")));
    counts.extend((report.suppressed > 0).then(|| format!("{} suppressed", report.suppressed)));
    text + &format!("{} checked: {}\n", words::count(report.objects, "object"), counts.join(", "))
}

fn finding(finding: &Finding) -> String {
    let severity =
        if finding.severity == Severity::Error { paint(BAD, "error") } else { paint(CAUTION, "warning") };
    let at = paint(STRONG, &format!("{}:{}:{}:", finding.file, finding.line, finding.column));
    let place = format!("{} {}", finding.object, finding.path);
    let rule = paint(QUIET, &format!("[{}]", finding.rule));
    format!(
        "{at} {severity}: {} {rule}\n  in {}\n  {}\n",
        plain(&finding.message),
        plain(place.trim_end()),
        paint(QUIET, &finding.hint)
    )
}
