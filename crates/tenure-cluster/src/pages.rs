//! Following a list from page to page.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use tenure_core::selector::Selector;
use tenure_core::{Gap, Reason};

use crate::threads::overlap;
use crate::{Item, List, Page, PageError, Source};

const MAX_RESTARTS: usize = 2;

/// A place in a list. When the place expires the list starts again, so an item may come twice.
pub(crate) struct Pager<'a> {
    source: &'a dyn Source,
    pub list: List<'a>,
    resume: Option<String>,
    restarts: usize,
}

impl<'a> Pager<'a> {
    pub fn new(source: &'a dyn Source, list: List<'a>) -> Self {
        Self { source, list, resume: None, restarts: 0 }
    }

    pub fn next_page(&mut self) -> Result<Page, Gap> {
        loop {
            match self.source.page(&self.list, self.resume.as_deref()) {
                Ok(page) if page.resume.is_some() && page.resume == self.resume => {
                    return Err(self.list.gap("does not advance"));
                }
                Ok(page) => {
                    self.resume.clone_from(&page.resume);
                    return Ok(page);
                }
                Err(PageError::Expired) if self.restarts < MAX_RESTARTS => {
                    self.restarts += 1;
                    self.resume = None;
                }
                Err(PageError::Expired) => return Err(self.list.gap("keeps expiring before its end")),
                Err(PageError::Unavailable(gap)) => return Err(gap),
            }
        }
    }
}

impl List<'_> {
    /// The gap of a list that cannot be followed to its end.
    pub(crate) fn gap(&self, fault: &str) -> Gap {
        let Self { resource, namespace, .. } = self;
        let detail = format!("the list of {} {fault}", resource.plural);
        Gap::new(&resource.group_kind(), namespace, Reason::ReadFailed, detail)
    }
}

/// Hands over a whole list, page by page and each object once. The next page is fetched while `each` runs.
pub fn list_all(source: &dyn Source, list: &List<'_>, each: &mut dyn FnMut(Vec<Item>)) -> Result<(), Gap> {
    let mut seen = HashSet::new();
    let mut hand_over = |mut items: Vec<Item>| {
        items.retain(|item| seen.insert(format!("{}/{}", item.namespace, item.name)));
        each(items);
    };
    let mut pager = Pager::new(source, *list);
    let mut page = pager.next_page()?;
    while page.resume.is_some() {
        page = overlap(|| pager.next_page(), || hand_over(page.items)).0?;
    }
    hand_over(page.items);
    Ok(())
}

/// The list's label selector, for a source that must apply it itself.
pub(crate) fn selection(list: &List<'_>) -> Result<impl Fn(&Item) -> bool + use<>, PageError> {
    let selector = Selector::parse(list.labels).map_err(|error| {
        let namespace = list.resource.scope(list.namespace);
        PageError::Unavailable(Gap::new(
            &list.resource.group_kind(),
            namespace,
            Reason::ReadFailed,
            error.to_string(),
        ))
    })?;
    Ok(move |item: &Item| selector.is_empty() || is_selected(item, &selector))
}

fn is_selected(item: &Item, selector: &Selector) -> bool {
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        labels: HashMap<String, String>,
    }
    let labels = serde_json::from_str::<Object>(item.json.get()).map(|object| object.metadata.labels);
    let labels = labels.unwrap_or_default();
    selector.matches(|key| labels.get(key).map(String::as_str))
}
