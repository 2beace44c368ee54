//! Results as JUnit XML: a test case for each subject, which fails if it has a finding.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::results::{Entry, Level, Results};

pub fn document(results: &Results) -> Report {
    let mut report = Report::new("tenure");
    for (name, entries) in &results.suites {
        let mut by_subject = BTreeMap::<&str, Vec<&Entry>>::new();
        entries.iter().for_each(|entry| by_subject.entry(&entry.subject).or_default().push(entry));
        let mut suite = TestSuite::new(name.as_str());
        suite.add_test_cases(by_subject.into_values().filter_map(|entries| case(name, &entries)));
        report.add_test_suite(suite);
    }
    report
}

fn case(suite: &str, entries: &[&Entry]) -> Option<TestCase> {
    let worst = entries.iter().min_by_key(|entry| entry.level)?;
    let line = |it: &&Entry| {
        format!(
            "{}[{}] {}\n",
            it.at.as_ref().map(|at| format!("{at}: ")).unwrap_or_default(),
            it.rule,
            it.message
        )
    };
    let text = String::from_iter(entries.iter().filter(|it| it.level != Level::Fine).map(line));
    let mut status = match worst.level {
        Level::Error => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Level::Unobserved => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::success(),
    };
    status.set_type(worst.rule).set_message(worst.message.as_str()).set_description(text.as_str());
    let mut case = TestCase::new(worst.subject.as_str(), status);
    case.set_classname(suite);
    if matches!(worst.level, Level::Warning | Level::Note) {
        case.set_system_out(text);
    }
    if let Some(at) = &worst.at {
        case.extra.extend([("file".into(), (&*at.file).into()), ("line".into(), at.line.to_string().into())]);
    }
    Some(case)
}
