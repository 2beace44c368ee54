//! Learns from a real server what OpenAPI does not say of built-in kinds: which fields keep a zero,
//! which defaults are set in Go, and which changes it refuses.

mod decoder;
mod facts;
mod probes;
mod refusals;

use std::path::Path;

use anyhow::Result;

use self::facts::Facts;
use crate::schema::Schemas;
use crate::{Kind, Lab, Options, in_parallel};

type Generate = fn(&Path) -> Result<String>;

/// Where each table is kept, from the root of the workspace, and what gives its text.
pub const ALL: [(&str, Generate); 2] = [
    ("crates/tenure-core/src/drift/compare/builtin.json", defaults),
    ("crates/tenure-core/src/updates/refusals.json", refusals::generate),
];

fn defaults(programs: &Path) -> Result<String> {
    // A feature gate can change a default, and Tenure meets clusters with it on and with it off.
    let surveys = in_parallel(&[false, true], |&previews| {
        Lab::start(programs.into(), Options { bare: true, previews }).map(|lab| survey(&lab))
    });
    let mut facts = Facts::default();
    for survey in surveys {
        facts.merge(survey?);
    }
    Ok(facts.to_table())
}

fn survey(lab: &Lab) -> Facts {
    let mut kinds = Kind::served_built_in(lab.api());
    kinds.retain(|kind| kind.allows("create"));
    let schemas = Schemas::fetch(lab.api(), &kinds);
    let mut prober = probes::Prober::new(decoder::Decoder::new(lab));
    for kind in &kinds {
        prober.probe_kind(kind, schemas.of(kind));
    }
    prober.facts
}
