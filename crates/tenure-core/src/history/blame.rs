//! Who wrote each field of a live object.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::leaves::{Leaf, leaves, replaced};
use crate::drift::attribute::field_managers::{self, FieldManager};
use crate::drift::{Classes, EditRecord, Writer};
use crate::metadata::Metadata;
use crate::path::{self, FieldPath};
use crate::pattern::Pattern;
use crate::questions::Heading;
use crate::report::{Outcome, Ranked, Severities};
use crate::schema::Type;
use crate::{ObjectRef, managed_fields};

const MASK: &str = "(secret)";

/// Its JSON form is a public interface.
#[derive(Debug, Serialize)]
pub struct BlameReport {
    #[serde(flatten)]
    pub heading: Heading,
    pub fields: Vec<BlamedField>,
    /// The object as YAML.
    #[serde(skip)]
    pub lines: Vec<BlamedLine>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BlamedField {
    pub path: FieldPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub masked: bool,
    /// Empty if nobody owns it, and several if it is shared.
    pub by: Vec<Writer>,
}

#[derive(Clone, Debug)]
pub struct BlamedLine {
    pub text: String,
    /// An index into the fields. `None` for a line that only opens a struct or a list.
    pub field: Option<usize>,
}

impl BlameReport {
    pub fn outcome(&self) -> Outcome {
        self.heading.outcome()
    }
}

impl Ranked for BlameReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.heading.coverage)
    }
}

pub struct Blamer<'b> {
    pub object: &'b ObjectRef,
    pub root: Type<'b>,
    pub classes: &'b Classes,
    pub records: &'b [EditRecord],
}

impl Blamer<'_> {
    /// The fields that `only` covers, or all, and the lines of YAML that hold them.
    pub fn blame(
        &self,
        live: &RawValue,
        only: Option<&Pattern>,
    ) -> serde_json::Result<(Vec<BlamedField>, Vec<BlamedLine>)> {
        let metadata = Metadata::of(live.get())?;
        let mut entries = metadata.managed_fields()?;
        if self.object.is("", "Secret") {
            managed_fields::fold_string_data(&mut entries);
        }
        let mut managers = field_managers::classify(entries, self.classes);
        field_managers::mark_appliers_without_record(&mut managers);
        let mut records = Vec::from_iter(self.records.iter().filter(|it| it.uid == metadata.uid()));
        records.sort_by_key(|record| std::cmp::Reverse(record.time));

        let mut object: Value = serde_json::from_str(live.get())?;
        crate::patch::set(&mut object, &FieldPath::of_fields(&["metadata", "managedFields"]).steps(), None);
        let (all, mut secret, mut chosen, mut fields) =
            (leaves(&object, self.root), Vec::new(), Vec::new(), Vec::new());
        for leaf in &all {
            let (path, masked) = (FieldPath::new(&leaf.path), leaf.is_secret(self.object, &object));
            secret.extend(masked.then_some(&leaf.place[..]));
            if only.is_none_or(|only| only.covers(&path)) {
                let by = writers(leaf, &object, &managers, &records);
                fields.push(BlamedField { path, value: (!masked).then(|| leaf.value.clone()), masked, by });
                chosen.push(leaf);
            }
        }
        Ok((fields, lines(&replaced(&object, secret, &MASK.into()), &chosen)))
    }
}

fn writers(
    leaf: &Leaf<'_>,
    object: &Value,
    managers: &[FieldManager],
    records: &[&EditRecord],
) -> Vec<Writer> {
    // Items with a repeated key, and values that no schema describes, may be owned as a part of something larger.
    let owners = |length| {
        Vec::from_iter(
            managers.iter().filter(|it| it.entry.owns_whole(&leaf.path[..length], length == leaf.path.len())),
        )
    };
    let owners =
        (1..=leaf.path.len()).rev().map(owners).find(|owners| !owners.is_empty()).unwrap_or_default();
    let mut by = Vec::from_iter(owners.into_iter().map(FieldManager::writer));
    let has_written = |record: &&&EditRecord| {
        let at = |path| {
            path::find(object, path)
                .is_some_and(|value| record.wrote(&FieldPath::new(path).to_string(), value))
        };
        (1..=leaf.path.len()).any(|length| at(&leaf.path[..length]))
    };
    if let Some(record) = records.iter().find(has_written) {
        let is_masked = leaf.is_secret(&record.object, object);
        let own = by.iter_mut().filter(|writer| record.accounts_for(writer, is_masked, records));
        let own = own.max_by_key(|writer| writer.time);
        own.into_iter().for_each(|writer| writer.user = Some(record.user.clone()));
    }
    by
}

/// The lines of these leaves, and those that lead to them.
fn lines(object: &Value, chosen: &[&Leaf<'_>]) -> Vec<BlamedLine> {
    let yaml = tenure_yaml::to_yaml(object);
    let Some(outline) = tenure_yaml::split(&yaml).first().and_then(|document| document.outline().ok()) else {
        return Vec::new();
    };
    let mut lines =
        Vec::from_iter(yaml.lines().map(|text| (false, BlamedLine { text: text.to_owned(), field: None })));
    for (index, leaf) in chosen.iter().enumerate() {
        for length in 1..leaf.place.len() {
            lines
                .get_mut(outline.position(&leaf.place[..length]).line - 1)
                .into_iter()
                .for_each(|line| line.0 = true);
        }
        let first = outline.position(&leaf.place).line;
        let last = outline.spans(&leaf.place).map_or(first, |spans| spans.value.end.line);
        for (is_shown, line) in lines.iter_mut().take(last).skip(first - 1) {
            (*is_shown, line.field) = (true, Some(index));
        }
    }
    lines.into_iter().filter(|line| line.0).map(|line| line.1).collect()
}
