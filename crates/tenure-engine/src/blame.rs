//! `tenure blame`.

use tenure_cluster::ClusterReader;
use tenure_core::drift::{Classes, EditRecord};
use tenure_core::history::{BlameReport, BlamedField, BlamedLine, Blamer};
use tenure_core::naming::{Named, NamingError};
use tenure_core::pattern::Pattern;
use tenure_core::questions::{Heading, Presence, Subject};
use tenure_core::report::Coverage;
use tenure_core::{Gap, Lookup, ObjectRef, Reason};

use crate::edits::Stored;
use crate::reads::read_one;
use crate::{naming, observed};

pub fn blame(
    reader: &dyn ClusterReader,
    classes: &Classes,
    named: &Named,
    only: Option<&Pattern>,
) -> Result<BlameReport, NamingError> {
    let object = naming::locate(reader, named)?;
    // The guard's records only add names, so being refused them is no gap.
    let records = Stored::<EditRecord>::list(reader, &EditRecord::kind()).unwrap_or_default();
    let records = Vec::from_iter(records.into_iter().map(|it| it.spec).filter(|it| it.object == object));
    let (read, (fields, lines), gap) = match blamed(reader, classes, &object, &records, only) {
        Lookup::Present(blamed) => (Presence::Present, blamed, None),
        Lookup::Absent => (Presence::Absent, Default::default(), None),
        Lookup::Unavailable(gap) => (Presence::Unobserved, Default::default(), Some(gap)),
    };
    let mut subject = Subject { object, read, suggestion: None };
    naming::suggest(reader, &mut subject);
    Ok(BlameReport {
        heading: Heading { coverage: Coverage::new(gap), cluster: observed(reader), subject },
        fields,
        lines,
    })
}

pub(crate) fn blamed(
    reader: &dyn ClusterReader,
    classes: &Classes,
    object: &ObjectRef,
    records: &[EditRecord],
    only: Option<&Pattern>,
) -> Lookup<(Vec<BlamedField>, Vec<BlamedLine>)> {
    let live = match read_one(reader, object) {
        Lookup::Present(live) => live,
        Lookup::Absent => return Lookup::Absent,
        Lookup::Unavailable(gap) => return Lookup::Unavailable(gap),
    };
    let blame = || {
        let detail = format!("the server publishes no schema for {}", object.kind);
        let no_schema = || Gap::new(&object.group_kind(), &object.namespace, Reason::KindUnknown, &detail);
        let schemas = reader.schemas(
            &reader.discovery().preferred(&object.group_kind()).present().ok_or_else(no_schema)?.api,
        )?;
        let root = schemas.kind(&object.kind).ok_or_else(no_schema)?;
        Blamer { object, root, classes, records }.blame(&live, only).map_err(|_| Gap::malformed(object))
    };
    blame().map_or_else(Lookup::Unavailable, Lookup::Present)
}
