//! Reads the BreakGlasses from the watch cache.

use tenure_cluster::ClusterReader;
use tenure_core::guard::{BreakGlass, Grant};
use tenure_core::{Gap, Lookup, Reason};
use tenure_engine::edits::Stored;

/// Every grant, expired ones too.
///
/// If the kind is not served, that is a gap and not an empty list. Discovery can lag behind a new definition, and
/// without the definition nobody could create a BreakGlass to get past a denial.
pub(super) fn read_all(reader: &dyn ClusterReader) -> Result<Vec<Grant>, Gap> {
    let kind = BreakGlass::kind();
    if matches!(reader.discovery().preferred(&kind), Lookup::Absent) {
        return Err(Gap::new(&kind, "", Reason::KindUnknown, "the BreakGlass definition is not installed"));
    }
    let grant = |Stored { id, created, spec, .. }| Grant { namespace: id.namespace, created, spec };
    Ok(Stored::list(reader, &kind)?.into_iter().map(grant).collect())
}
