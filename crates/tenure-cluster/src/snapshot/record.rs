//! Decides what a snapshot holds, and writes each page as it arrives.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use parking_lot::Mutex;
use tenure_core::discovery::Resource;
use tenure_core::schema::Schemas;
use tenure_core::secrets::withhold;
use tenure_core::{ApiVersion, Gap, GroupKind, Lookup, Namespaces, Reason, distinct_gaps};

use super::SnapshotError;
use super::file::Writer;
use super::format::{Header, Line, ListId, VERSION};
use crate::{ClusterReader, Form, Item, List, at_once, is_refusal, list_all, no_such_namespace, search};

/// What to record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recording {
    /// Every namespace, not only the reader's own. Cluster-scoped kinds are recorded either way.
    pub all_namespaces: bool,
    pub include_secrets: bool,
}

/// What was recorded. An object or a kind that is served in several versions counts once.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub objects: usize,
    /// The number of kinds for which at least one list was complete.
    pub kinds: usize,
    /// The size of the file.
    pub bytes: u64,
    pub gaps: Vec<Gap>,
}

/// Records `reader` in the file `out`. `progress` is told how many lists are done, and of how many.
pub fn record(
    reader: &dyn ClusterReader,
    what: &Recording,
    out: &Path,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Recorded, SnapshotError> {
    let (about, discovery) = (reader.about(), reader.discovery());
    let mut writer = Writer::create(out)?;
    writer.write(&Header {
        tenure_snapshot: VERSION,
        schema_format: Schemas::FORMAT,
        context: about.context.clone(),
        namespace: about.namespace.clone(),
        taken: about.taken.unwrap_or_else(jiff::Timestamp::now),
        all_namespaces: what.all_namespaces,
        include_secrets: what.include_secrets,
    })?;
    writer.write(&Line::Discovery(Cow::Borrowed(discovery)))?;
    let recorder =
        Recorder { reader, what, progress, writer: Mutex::new(Ok(writer)), tally: Mutex::default() };

    let mut gaps: Vec<Gap> = discovery.gaps().collect();
    gaps.extend(recorder.objects());
    gaps.extend(recorder.schemas());

    let tally = recorder.tally.into_inner();
    let mut writer = recorder.writer.into_inner()?;
    writer.write(&Line::End { objects: tally.object_lines })?;
    let bytes = writer.finish()?;
    Ok(Recorded { objects: tally.objects, kinds: tally.kinds.len(), bytes, gaps: distinct_gaps(gaps) })
}

struct Recorder<'a> {
    reader: &'a dyn ClusterReader,
    what: &'a Recording,
    progress: &'a (dyn Fn(usize, usize) + Sync),
    /// After the first write error this holds the error, and no further list starts.
    writer: Mutex<Result<Writer, SnapshotError>>,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    lists_planned: usize,
    lists_done: usize,
    object_lines: usize,
    objects: usize,
    has_namespaced_object: bool,
    kinds: HashSet<GroupKind>,
}

impl Recorder<'_> {
    fn objects(&self) -> Vec<Gap> {
        let own = self.reader.about().namespace.as_str();
        let within = if self.what.all_namespaces { Namespaces::All } else { Namespaces::Only(own) };
        let is_recorded = |resource: &&Resource| resource.allows("list") && !resource.group_kind().is_event();
        let resources = Vec::from_iter(self.reader.discovery().resources.iter().filter(is_recorded));
        self.tally.lock().lists_planned = resources.len();
        let (_, mut gaps) = search(self.reader, &resources, within, |resource, place| {
            self.tally.lock().lists_planned += usize::from(place != within);
            self.counted_list(&List::new(resource, place, Form::Whole)).map_or(Ok(()), Err)
        });
        // Events only make some answers more specific, so it is no gap if they are refused.
        let events =
            Vec::from_iter(self.reader.discovery().preferred(&GroupKind::new("", "Event")).present());
        let (_, unread) = search(self.reader, &events, within, |events, place| {
            self.list(&List::of_warnings(events, place)).map_or(Ok(()), Err)
        });
        gaps.extend(unread.into_iter().filter(|gap| !is_refusal(gap)));
        if !self.tally.lock().has_namespaced_object && self.writer.lock().is_ok() {
            gaps.extend(no_such_namespace(self.reader, within));
        }
        gaps
    }

    fn counted_list(&self, list: &List<'_>) -> Option<Gap> {
        self.writer.lock().as_ref().ok()?;
        let gap = self.list(list);
        let mut tally = self.tally.lock();
        tally.kinds.extend(gap.is_none().then(|| list.resource.group_kind()));
        tally.lists_done += 1;
        (self.progress)(tally.lists_done, tally.lists_planned);
        gap
    }

    fn list(&self, list: &List<'_>) -> Option<Gap> {
        let (resource, namespace) = (list.resource, list.within.to_api());
        let (id, kind) = (ListId::new(resource, list.within), resource.group_kind());
        let mut written = 0;
        let mut left_out = None;
        let listed = list_all(self.reader, list, &mut |items| {
            for Item { namespace: home, name, json } in items {
                let withheld = if self.what.include_secrets { Ok(None) } else { withhold(&kind, &json) };
                let Ok(withheld) = withheld else {
                    let detail = format!("{} {name} could not be searched for Secret values", kind.kind);
                    left_out = Some(Gap::new(&kind, namespace, Reason::ReadFailed, detail));
                    continue;
                };
                let json = withheld.unwrap_or(json);
                self.write(&Line::Object { list: Cow::Borrowed(&id), namespace: home, name, json });
                written += 1;
            }
        });
        let gap = listed.err().or(left_out);
        self.write(&Line::Listed { list: Cow::Borrowed(&id), gap: gap.clone() });

        let mut tally = self.tally.lock();
        tally.object_lines += written;
        tally.has_namespaced_object |= resource.namespaced && written > 0;
        if self.reader.discovery().preferred(&kind) == Lookup::Present(resource) && !kind.is_event() {
            tally.objects += written;
        }
        gap
    }

    fn schemas(&self) -> impl Iterator<Item = Gap> {
        let resources = self.reader.discovery().resources.iter();
        let apis: BTreeSet<&ApiVersion> = resources.map(|resource| &resource.api).collect();
        let gaps = at_once(&Vec::from_iter(apis), |&api| {
            self.writer.lock().as_ref().ok()?;
            let schemas = self.reader.schemas(api);
            self.write(&match schemas.clone() {
                Ok(schemas) => Line::Schemas { api: api.clone(), schemas },
                Err(gap) => Line::NoSchemas { api: api.clone(), gap },
            });
            schemas.err()
        });
        gaps.into_iter().flatten()
    }

    fn write(&self, line: &Line<'_>) {
        let mut writer = self.writer.lock();
        if let Ok(Err(error)) = writer.as_mut().map(|writer| writer.write(line)) {
            *writer = Err(error);
        }
    }
}
