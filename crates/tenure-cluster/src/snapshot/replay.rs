//! Reads from a snapshot. An object counts as absent only if the list that would hold it was recorded completely.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde_json::value::RawValue;
use tenure_core::deployers::helm;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, GroupKind, Lookup, Namespaces, Reason};

use super::SnapshotError;
use super::file::Reader;
use super::format::{Header, Line, ListId, Signature, VERSION};
use crate::packed::{Packed, Packer, page_length};
use crate::pages::selection;
use crate::reader::{denied, scope_of};
use crate::{About, ClusterReader, Form, Item, List, Page, PageError, list_namespaces};

/// A Helm record of this size is worth decoding as it is read, so that its chart need not be held.
const LARGE_RECORD_BYTES: usize = 128 << 10;

/// A recorded cluster, held in memory.
pub struct Snapshot {
    /// Whether it was recorded with `-A`.
    pub is_of_whole_cluster: bool,
    about: About,
    discovery: Discovery,
    schemas: HashMap<ApiVersion, Result<Arc<Schemas>, Gap>>,
    lists: HashMap<ListId, Listed>,
}

struct Listed {
    /// Sorted by namespace and name.
    items: Vec<PackedItem>,
    /// Why the list is incomplete, if it is.
    gap: Option<Gap>,
}

struct PackedItem {
    namespace: String,
    name: String,
    packed: Packed,
}

impl PackedItem {
    fn item(&self) -> Item {
        Item { namespace: self.namespace.clone(), name: self.name.clone(), json: self.packed.json() }
    }
}

impl Snapshot {
    /// Reads and verifies a whole file. `namespace` replaces the recorded default, as `-n` does a context's.
    pub fn open(path: &Path, namespace: Option<&str>) -> Result<Self, SnapshotError> {
        let file = path.display().to_string();
        match File::open(path) {
            Ok(compressed) => Self::read(&file, compressed, namespace),
            Err(cause) => Err(SnapshotError::Read { file, cause }),
        }
    }

    /// [`Snapshot::open`] for a file's contents. Errors call it `name`.
    pub fn from_bytes(name: &str, bytes: &[u8], namespace: Option<&str>) -> Result<Self, SnapshotError> {
        Self::read(name, bytes, namespace)
    }

    fn read(file: &str, compressed: impl Read, namespace: Option<&str>) -> Result<Self, SnapshotError> {
        let damaged = |cause: String| SnapshotError::Damaged { file: file.to_owned(), cause };
        let mut reader = Reader::new(file, compressed)?;
        let header = read_header(file, reader.next_line()?.unwrap_or_default())?;
        let namespace = namespace.map_or(header.namespace, str::to_owned);
        let about = About { context: header.context, namespace, taken: Some(header.taken) };

        let (mut discovery, mut schemas, mut lists) = (None, HashMap::new(), HashMap::new());
        let mut unfinished: HashMap<ListId, (Packer, Vec<PackedItem>)> = HashMap::new();
        let mut number = 1;
        let promised = loop {
            number += 1;
            let line =
                reader.next_line()?.ok_or_else(|| SnapshotError::Truncated { file: file.to_owned() })?;
            match serde_json::from_slice(line).map_err(|_| damaged(format!("line {number} is unreadable")))? {
                Line::Discovery(recorded) => discovery = Some(recorded.into_owned()),
                Line::Schemas { api, schemas: recorded } => drop(schemas.insert(api, Ok(recorded))),
                Line::NoSchemas { api, gap } => drop(schemas.insert(api, Err(gap))),
                Line::Object { list, namespace, name, json } => {
                    let is_large = json.get().len() > LARGE_RECORD_BYTES;
                    let json = if is_large {
                        helm::without_chart(&list.object(&namespace, &name), json)
                    } else {
                        json
                    };
                    let (packer, items) = unfinished.entry(list.into_owned()).or_default();
                    items.push(PackedItem { namespace, name, packed: packer.pack(json) });
                }
                Line::Listed { list, gap } => {
                    let (_, mut items) = unfinished.remove(&list).unwrap_or_default();
                    items.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
                    lists.insert(list.into_owned(), Listed { items, gap });
                }
                Line::End { objects } => break objects,
            }
        };
        if reader.next_line()?.is_some() {
            return Err(damaged("it goes on after its end".into()));
        }
        let held: usize = lists.values().map(|listed| listed.items.len()).sum();
        if held != promised {
            return Err(damaged(format!("it holds {held} of its {promised} objects")));
        }
        let discovery = discovery.ok_or_else(|| damaged("it has no discovery".into()))?;
        Ok(Self { is_of_whole_cluster: header.all_namespaces, about, discovery, schemas, lists })
    }

    fn has_all_namespaces(&self) -> bool {
        let resource = self.discovery.preferred(&GroupKind::new("", "Namespace")).present();
        resource.is_some_and(|resource| self.recorded(resource, Namespaces::All).1.is_none())
    }

    /// The recorded objects of a namespace or of the whole cluster, and a gap if some may be lacking.
    fn recorded(&self, resource: &Resource, within: Namespaces<'_>) -> (&[PackedItem], Option<Gap>) {
        if let Some(listed) = self.lists.get(&ListId::new(resource, within)) {
            return (&listed.items, listed.gap.clone());
        }
        if let Namespaces::Only(namespace) = within
            && let Some(Listed { items, gap }) = self.lists.get(&ListId::new(resource, Namespaces::All))
        {
            if gap.as_ref().is_none_or(|gap| gap.reason != Reason::Denied) {
                let start = items.partition_point(|item| item.namespace.as_str() < namespace);
                let end = items.partition_point(|item| item.namespace.as_str() <= namespace);
                return (&items[start..end], gap.clone());
            }
            // In a namespace that it knew of, the recorder left out only what it had no right to.
            if self.has_all_namespaces() || self.lists.keys().any(|list| list.is_in(namespace)) {
                return (&[], Some(denied(resource, within)));
            }
        }
        let detail = match within {
            Namespaces::All if resource.namespaced => {
                format!("the snapshot does not hold {} of all namespaces", resource.plural)
            }
            Namespaces::All => format!("the snapshot does not hold {}", resource.plural),
            Namespaces::Only(namespace) => {
                format!("the snapshot does not hold {} in {namespace}", resource.plural)
            }
        };
        (&[], Some(Gap::new(&resource.group_kind(), within.to_api(), Reason::NotCollected, detail)))
    }
}

impl ClusterReader for Snapshot {
    fn about(&self) -> &About {
        &self.about
    }

    fn discovery(&self) -> &Discovery {
        &self.discovery
    }

    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap> {
        self.schemas.get(api).cloned().unwrap_or_else(|| {
            let detail = format!("the snapshot does not hold the schema of {api}");
            Err(Gap::new(&GroupKind::new(&api.group, ""), "", Reason::NotCollected, detail))
        })
    }

    fn get(&self, resource: &Resource, namespace: &str, name: &str, _: Form) -> Lookup<Box<RawValue>> {
        let namespace = resource.scope(namespace);
        if resource.group_kind().is_event() {
            return Lookup::Unavailable(only_warnings(resource, namespace));
        }
        let (items, gap) = self.recorded(resource, scope_of(resource, namespace));
        match items.binary_search_by(|item| sort_key(item).cmp(&(namespace, name))) {
            Ok(index) => Lookup::Present(items[index].packed.json()),
            Err(_) => gap.map_or(Lookup::Absent, Lookup::Unavailable),
        }
    }

    fn all_namespaces(&self) -> Option<BTreeSet<String>> {
        list_namespaces(self).ok()
    }

    fn namespaces_to_try(&self, resource: &Resource) -> BTreeSet<String> {
        self.lists.keys().filter_map(|list| list.namespace_of(resource)).map(str::to_owned).collect()
    }

    /// A list that was cut short replays as it happened: its pages, then its gap.
    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError> {
        if list.resource.group_kind().is_event() && list.fields.is_empty() {
            return Err(PageError::Unavailable(only_warnings(list.resource, list.within.to_api())));
        }
        let is_selected = selection(list)?;
        let (items, gap) = self.recorded(list.resource, list.within);
        let start = resume.map_or(Ok(0), str::parse).map_err(|_| PageError::Expired)?;
        let rest = items.get(start..).ok_or(PageError::Expired)?;
        let is_cut_short = gap.is_some();
        if let Some(gap) = gap.filter(|_| rest.is_empty()) {
            return Err(PageError::Unavailable(gap));
        }
        let most = if list.limit == 0 { rest.len() } else { list.limit };
        let (page, rest) = rest.split_at(page_length(rest.iter().take(most).map(|it| &it.packed)));
        let selected = page.iter().map(PackedItem::item).filter(is_selected);
        Ok(Page {
            version: String::new(),
            items: selected.collect(),
            resume: (!rest.is_empty() || is_cut_short).then(|| (start + page.len()).to_string()),
            remaining: list.labels.is_empty().then_some(rest.len()),
        })
    }
}

fn only_warnings(events: &Resource, namespace: &str) -> Gap {
    Gap::new(
        &events.group_kind(),
        namespace,
        Reason::NotCollected,
        "of Events, a snapshot holds only the warnings",
    )
}

fn read_header(file: &str, line: &[u8]) -> Result<Header, SnapshotError> {
    let file = || file.to_owned();
    let check = |part, found: u32, known| match found > known {
        true => Err(SnapshotError::Newer { file: file(), part, found, known }),
        false => Ok(()),
    };
    let signature: Signature =
        serde_json::from_slice(line).map_err(|_| SnapshotError::Foreign { file: file() })?;
    check("format", signature.tenure_snapshot, VERSION)?;
    let header: Header = serde_json::from_slice(line)
        .map_err(|_| SnapshotError::Damaged { file: file(), cause: "line 1 is unreadable".into() })?;
    check("schema format", header.schema_format, Schemas::FORMAT)?;
    Ok(header)
}

fn sort_key(item: &PackedItem) -> (&str, &str) {
    (&item.namespace, &item.name)
}
