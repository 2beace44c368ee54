//! `tenure compare`: lists both sides kind by kind, and has the core compare each kind's objects.

use std::collections::BTreeSet;
use std::thread;

use parking_lot::Mutex;
use rayon::prelude::*;
use tenure_cluster::{ClusterReader, Form, Want, at_once, gather, no_such_namespace};
use tenure_core::deployers::helm;
use tenure_core::discovery::Resource;
use tenure_core::drift::Classes;
use tenure_core::metadata::Metadata;
use tenure_core::report::Observed;
use tenure_core::selector::Selector;
use tenure_core::sides::{self, CompareReport, ComparedObject, Comparer, Listed, Listing};
use tenure_core::{Gap, GroupKind, Lookup, Namespaces, ObjectRef, Reason};

use crate::reads::Search;
use crate::{OpenCluster, OpenError, Target, observed};

/// One side of a comparison, as the user named it.
#[derive(Clone, Debug)]
pub struct Side {
    pub target: Target,
    /// The namespace that the side's own name gives. It wins over `-n` and `-A`.
    pub namespace: Option<String>,
}

pub struct SideOptions<'o> {
    /// As `-n` and `-A`.
    pub namespace: Option<&'o str>,
    pub all_namespaces: bool,
    pub selector: &'o Selector,
    pub classes: &'o Classes,
}

/// A side that cannot be reached is a gap, unless neither can.
pub fn compare_sides(named: [Side; 2], options: &SideOptions<'_>) -> Result<CompareReport, OpenError> {
    let opened = match named.clone().map(|side| side.target.open_in_background()).map(|it| it.wait()) {
        [Err(error), Err(_)] => return Err(error),
        [a, b] => [a, b].map(|side| side.map(Ok).or_else(|error| error.as_gap().map(Err).ok_or(error))),
    };
    let [a, b] = opened;
    let opened = [a?, b?];
    let namespaces = namespaces(&named, &opened, options);
    let places = [0, 1].map(|side| Namespaces::from(namespaces.as_ref().map(|it| it[side].as_str())));
    let readers = opened.each_ref().map(|side| side.as_deref().map_err(|(_, gap)| gap));
    let absences =
        [0, 1].map(|side| readers[side].ok().and_then(|reader| no_such_namespace(reader, places[side])));
    let readers = [0, 1].map(|side| absences[side].as_ref().map_or(readers[side], Err));
    let comparer = Comparer {
        namespaces: namespaces.as_ref().map(|[a, b]| [a.as_str(), b.as_str()]),
        classes: options.classes,
        selector: options.selector,
    };

    let served = readers.iter().flatten().flat_map(|reader| reader.discovery().collectable());
    let kinds = BTreeSet::from_iter(
        served.filter(|it| it.namespaced || namespaces.is_none()).map(Resource::group_kind),
    );
    let kinds = Vec::from_iter(kinds.into_iter().filter(|kind| sides::listing(kind) != Listing::LeftOut));
    let (objects, gaps): (Vec<_>, Vec<_>) =
        at_once(&kinds, |kind| compare_kind(kind, readers, places, &comparer)).into_iter().unzip();
    let (objects, mut gaps) = (Vec::from_iter(objects.into_iter().flatten()), gaps.concat());
    for reader in readers {
        match reader {
            Ok(reader) => gaps.extend(reader.discovery().gaps()),
            Err(gap) => gaps.push(Gap::clone(gap)),
        }
    }
    let side = |index: usize| sides::Side {
        cluster: opened[index].as_ref().map_or_else(
            |(context, _)| Observed { context: context.clone(), snapshot_time: None },
            |it| observed(&**it),
        ),
        namespace: places[index].only().map(str::to_owned),
    };
    Ok(CompareReport::new([0, 1].map(side), objects, gaps))
}

/// The namespace of each side, or `None` for all. A snapshot is compared as far as it reaches.
fn namespaces<E>(
    named: &[Side; 2],
    opened: &[Result<OpenCluster, E>; 2],
    options: &SideOptions<'_>,
) -> Option<[String; 2]> {
    let snapshots =
        opened.each_ref().map(|side| if let Ok(OpenCluster::Snapshot(it)) = side { Some(it) } else { None });
    let given = [0, 1].map(|side| {
        let recorded =
            snapshots[side].filter(|it| !it.is_of_whole_cluster).map(|it| it.about().namespace.as_str());
        named[side]
            .namespace
            .as_deref()
            .or(options.namespace)
            .or(recorded.filter(|_| !options.all_namespaces))
    });
    let has_snapshot = snapshots.iter().any(Option::is_some);
    if given == [None, None] && (options.all_namespaces || has_snapshot) {
        return None;
    }
    Some([0, 1].map(|side| {
        let own = opened[side]
            .as_ref()
            .ok()
            .filter(|_| !has_snapshot && !options.all_namespaces)
            .map(|it| it.about().namespace.as_str());
        given[side].or(own).or(given[1 - side]).unwrap_or("default").to_owned()
    }))
}

type Reader<'r> = Result<&'r (dyn ClusterReader + 'static), &'r Gap>;

fn compare_kind(
    kind: &GroupKind,
    readers: [Reader<'_>; 2],
    places: [Namespaces<'_>; 2],
    comparer: &Comparer<'_>,
) -> (Vec<ComparedObject>, Vec<Gap>) {
    // Both sides are read in one version, the first that both serve.
    let versions = || {
        readers
            .into_iter()
            .flatten()
            .flat_map(|it| &it.discovery().resources)
            .filter(|it| kind.is(&it.api.group, &it.kind))
    };
    let is_shared = |it: &&Resource| {
        readers.iter().flatten().all(|reader| reader.discovery().exact(&it.api, &it.kind).present().is_some())
    };
    let shared = versions().find(is_shared);
    let read = |side: usize| {
        let resource = readers[side].map(|reader| match shared {
            Some(shared) => (reader, reader.discovery().exact(&shared.api, &kind.kind)),
            None => (reader, reader.discovery().preferred(kind)),
        });
        match resource {
            Ok((reader, Lookup::Present(resource))) => list(reader, resource, places[side], comparer.classes),
            Ok((_, Lookup::Absent)) => Listed::default(),
            Ok((_, Lookup::Unavailable(gap))) => Listed { gaps: vec![gap], ..Listed::default() },
            Err(gap) => Listed { gaps: vec![gap.clone()], ..Listed::default() },
        }
    };
    let listed = thread::scope(|scope| {
        let b = scope.spawn(|| read(1));
        [read(0), b.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))]
    });
    let no_schema = Gap::new(
        kind,
        "",
        Reason::KindUnknown,
        format!("the two sides share no version of {} that has a schema", kind.kind),
    );
    let schemas = match (shared.filter(|_| listed.iter().all(|it| !it.objects.is_empty())), readers) {
        (Some(shared), [Ok(a), Ok(b)]) => a.schemas(&shared.api).or_else(|_| b.schemas(&shared.api)),
        _ => Err(no_schema.clone()),
    };
    let root = schemas.as_ref().and_then(|schemas| schemas.kind(&kind.kind).ok_or(&no_schema));
    let objects =
        comparer.pairs(&listed).par_iter().filter_map(|pair| comparer.compare(pair, &listed, root)).collect();
    (objects, listed.into_iter().flat_map(|side| side.gaps).collect())
}

fn list(
    reader: &dyn ClusterReader,
    resource: &Resource,
    within: Namespaces<'_>,
    classes: &Classes,
) -> Listed {
    let kind = resource.group_kind();
    let form = if sides::listing(&kind) == Listing::MetadataFirst { Form::Metadata } else { Form::Whole };
    // Helm's records are large, and are left out anyway.
    let labels = if helm::storage_kinds().contains(&kind) { "owner!=helm" } else { "" };
    let (found, gaps) = Search { reader, within, labels, form }.run(&[resource], |kind, item| {
        let id = ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name);
        let is_generated = form == Form::Metadata
            && sides::is_generated(&id, &Metadata::of(item.json.get()).unwrap_or_default(), classes);
        (!is_generated).then_some((id, item.json))
    });
    if form == Form::Whole {
        return Listed { objects: found.into_iter().collect(), gaps };
    }
    let wants = Vec::from_iter(found.iter().map(|(id, _)| Want {
        resource,
        namespace: &id.namespace,
        name: &id.name,
    }));
    let listed = Mutex::new(Listed { gaps, ..Listed::default() });
    gather(reader, &wants, &|index, read| match read {
        Lookup::Present(json) => _ = listed.lock().objects.insert(found[index].0.clone(), json.to_owned()),
        Lookup::Unavailable(gap) => listed.lock().gaps.push(gap),
        Lookup::Absent => {}
    });
    listed.into_inner()
}
