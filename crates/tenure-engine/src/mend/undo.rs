//! `tenure revert --undo`: brings back what a revert has replaced.

use tenure_cluster::{ClusterReader, ClusterWriter, Form, at_once};
use tenure_core::Lookup;
use tenure_core::apply::Rejection;
use tenure_core::discovery::Resource;
use tenure_core::drift::mend::{
    MendReport, MendedField, MendedObject, Replaced, Reversion, UNDO_MANAGER, Undo,
};
use tenure_core::report::Coverage;

use super::revert::Target;
use crate::observed;

pub struct Restore<'r> {
    reader: &'r dyn ClusterReader,
    reverted: jiff::Timestamp,
    steps: Vec<Step<'r>>,
}

/// With the write, or why there is none.
type Step<'r> = (&'r Replaced, Result<(&'r Resource, Reversion), String>);

impl<'r> Restore<'r> {
    pub fn plan(reader: &'r dyn ClusterReader, undo: &'r Undo) -> Self {
        let plan = |replaced: &Replaced| {
            let id = replaced.id();
            let resource = reader
                .discovery()
                .exact(&replaced.api(), &id.kind)
                .present()
                .ok_or("the cluster serves no such kind")?;
            match reader.get(resource, &id.namespace, &id.name, Form::Whole) {
                Lookup::Present(live) => Ok((
                    resource,
                    replaced
                        .restore(&live, undo.time)
                        .ok_or("it is another object than the one that was reverted")?,
                )),
                Lookup::Absent => Err("it does not exist".to_owned()),
                Lookup::Unavailable(gap) => Err(gap.detail),
            }
        };
        Self {
            reader,
            reverted: undo.time,
            steps: undo.objects.iter().zip(at_once(&undo.objects, plan)).collect(),
        }
    }

    pub fn report(&self) -> MendReport {
        self.report_of(self.steps.iter().map(planned).collect())
    }

    pub fn execute(self, writer: &dyn ClusterWriter) -> MendReport {
        self.report_of(at_once(&self.steps, |step| {
            let mut mended = planned(step);
            if let (replaced, Ok((resource, write @ Reversion { patch: Some(_), .. }))) = step {
                let target = Target { writer, resource, object: &replaced.id(), manager: UNDO_MANAGER };
                // The server's own words could quote a value that came from a Secret.
                let written = target.write_values(write, &Rejection::headline, &|live| {
                    replaced
                        .restore(live, self.reverted)
                        .filter(|it| it.is_like(write) || it.patch.is_none())
                        .map(|it| it.patch)
                });
                mended.end(written.err().as_deref());
            }
            mended.end(None);
            mended
        }))
    }

    fn report_of(&self, objects: Vec<MendedObject>) -> MendReport {
        MendReport::new(observed(self.reader), Coverage::new([]), objects, &Default::default())
    }
}

fn planned((replaced, write): &Step<'_>) -> MendedObject {
    match write {
        Ok((_, write)) => MendedObject {
            rollout: write.rollout.clone(),
            ..MendedObject::new(&replaced.id(), write.fields.clone())
        },
        Err(reason) => MendedObject::new(&replaced.id(), vec![MendedField::skipped(None, reason)]),
    }
}
