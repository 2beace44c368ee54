//! Two sides as text: images first, then other fields, then what only one side has.

use tenure_core::path::Step;
use tenure_core::sides::{CompareReport, ComparedField, ComparedObject, Parity, Side, Summary};

use super::field;
use super::style::{BAD, CAUTION, GOOD, QUIET, STRONG, paint, plain};

pub fn render(report: &CompareReport) -> String {
    let place = |side: &Side| {
        let within = side
            .namespace
            .as_ref()
            .map_or("all namespaces".to_owned(), |name| format!("namespace {}", plain(name)));
        format!("{within} of {}", super::cluster(&side.cluster))
    };
    // With one namespace on each side, an object's own would only be that of A.
    let name = |it: &ComparedObject| match (&report.a.namespace, &it.b) {
        (None, _) => super::name(&it.object),
        (_, Some(b)) if b.name != it.object.name => {
            paint(STRONG, &format!("{} {} / {}", b.kind, it.object.name, b.name))
        }
        _ => paint(STRONG, &format!("{} {}", it.object.kind, it.object.name)),
    };
    let with = |verdict| report.objects.iter().filter(move |it| it.verdict == verdict);
    let section = |heading: &str, text: String| {
        if text.is_empty() { text } else { paint(STRONG.underline(), heading) + "\n" + &text }
    };

    let images = with(Parity::Differs).flat_map(|object| {
        let row = move |it: &ComparedField| {
            (format!("  {}  {}", name(object), plain(&container(it))), values(it).0)
        };
        object.fields.iter().filter(|it| it.is_image()).map(row)
    });
    let others = with(Parity::Differs).filter_map(|object| {
        let lines = String::from_iter(object.fields.iter().filter(|it| !it.is_image()).map(line));
        let remark =
            if object.fields.is_empty() { paint(QUIET, "  differs (secret)") } else { String::new() };
        (!lines.is_empty() || object.fields.is_empty())
            .then(|| format!("  {}{remark}\n{lines}", name(object)))
    });
    let listed = |verdict| with(verdict).map(|it| format!("  {}\n", name(it))).collect();
    let Summary { same, differs, only_a, only_b, unobserved } = report.summary;
    let counts = [
        (same, "same", GOOD),
        (differs, "different", CAUTION),
        (only_a, "only in A", BAD),
        (only_b, "only in B", BAD),
        (unobserved, "not observed", CAUTION),
    ];
    let mut parts = vec![
        format!(
            "{} {}\n{} {}\n",
            paint(STRONG, "A:"),
            place(&report.a),
            paint(STRONG, "B:"),
            place(&report.b)
        ),
        section("Images", super::in_columns(&Vec::from_iter(images))),
        section("Different", others.collect()),
        section("Only in A", listed(Parity::OnlyA)),
        section("Only in B", listed(Parity::OnlyB)),
        super::gaps(&report.coverage.gaps),
        super::tally(report.objects.len(), "A and B", counts),
    ];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn container(image: &ComparedField) -> String {
    match &image.path.steps()[..] {
        [.., Step::Item(keys), _] => keys.iter().filter_map(|key| key.value.as_str()).collect(),
        _ => image.path.to_string(),
    }
}

fn values(it: &ComparedField) -> (String, Vec<String>) {
    match (&it.a, &it.b) {
        _ if it.masked => (paint(QUIET, "(secret)"), Vec::new()),
        (Some(a), Some(b))
            if it.is_image() && [a, b].iter().any(|it| super::values::inline(it).is_none()) =>
        {
            let [a, b] = [a, b].map(|image| plain(image.as_str().unwrap_or_default()));
            (format!("A {a}, B {b}"), Vec::new())
        }
        (a, b) => field::two_values(&it.path, [a.as_ref(), b.as_ref()], |a, b| format!("A {a}, B {b}")),
    }
}

fn line(it: &ComparedField) -> String {
    let (beside, below) = values(it);
    let side = match (&it.a, &it.b) {
        (Some(_), None) => "only A ",
        (None, Some(_)) => "only B ",
        _ if !below.is_empty() => "- A, + B",
        _ => "",
    };
    let line = format!("    {}  {side}{beside}", plain(&it.path.to_string()));
    below.iter().fold(line.trim_end().to_owned() + "\n", |text, line| text + "      " + line + "\n")
}
