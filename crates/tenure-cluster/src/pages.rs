//! Following a list from page to page.

use std::collections::HashSet;

use tenure_core::metadata::Metadata;
use tenure_core::selector::Selector;
use tenure_core::{Gap, Reason};

use crate::gather::Costs;
use crate::threads::overlap;
use crate::{ClusterReader, Item, List, Page, PageError};

const MAX_RESTARTS: usize = 2;
const PAGE_BYTES: usize = 3 << 20;

/// Fetches the pages of one list in order. When the continue token expires the list starts again, so an item may come
/// twice.
pub(crate) struct Pager<'a> {
    reader: &'a dyn ClusterReader,
    list: List<'a>,
    resume: Option<String>,
    /// Every continue token since the start, to notice a server that repeats one and would never reach the end.
    visited: HashSet<String>,
    /// The largest page size to ask for.
    longest: usize,
    pub restarts: usize,
}

impl<'a> Pager<'a> {
    pub fn new(reader: &'a dyn ClusterReader, list: List<'a>) -> Self {
        let longest = Costs::of_list(&list).longest_page;
        Self { reader, list, longest, resume: None, visited: HashSet::new(), restarts: 0 }
    }

    pub fn next_page(&mut self) -> Result<Page, Gap> {
        loop {
            match self.reader.page(&self.list, self.resume.as_deref()) {
                Ok(page) if page.resume.as_ref().is_some_and(|next| !self.visited.insert(next.clone())) => {
                    return Err(self.list.gap("does not advance"));
                }
                Ok(page) => {
                    self.resume.clone_from(&page.resume);
                    self.list.limit = fitting_page_size(&page)
                        .map_or(self.list.limit, |limit| limit.clamp(1, self.longest));
                    return Ok(page);
                }
                Err(PageError::Expired) if self.restarts < MAX_RESTARTS => {
                    self.restarts += 1;
                    self.resume = None;
                    self.visited.clear();
                }
                Err(PageError::Expired) => return Err(self.list.gap("keeps expiring before its end")),
                // The page size was estimated from earlier objects, and later ones can be far larger.
                Err(PageError::TooLarge(_)) if self.list.limit > 1 => {
                    self.longest = self.list.limit.div_ceil(10);
                    self.list.limit = self.longest;
                }
                Err(PageError::TooLarge(gap) | PageError::Unavailable(gap)) => return Err(gap),
            }
        }
    }
}

/// How many objects like those of this page fit in [`PAGE_BYTES`]. Pages cannot be fetched in parallel and each costs
/// the server a search, so few long pages are fastest.
fn fitting_page_size(page: &Page) -> Option<usize> {
    let bytes: usize = page.items.iter().map(|item| item.json.get().len()).sum();
    (PAGE_BYTES * page.items.len()).checked_div(bytes)
}

impl List<'_> {
    /// The gap of a list that cannot be followed to its end.
    pub(crate) fn gap(&self, fault: &str) -> Gap {
        let Self { resource, within, .. } = self;
        let detail = format!("the list of {} {fault}", resource.plural);
        Gap::new(&resource.group_kind(), within.to_api(), Reason::ReadFailed, detail)
    }
}

/// Calls `each` with every page of a list, leaving out objects that it has had already. The next page is fetched while
/// `each` runs.
pub fn list_all(
    reader: &dyn ClusterReader,
    list: &List<'_>,
    each: &mut dyn FnMut(Vec<Item>),
) -> Result<(), Gap> {
    let mut seen = HashSet::new();
    let mut hand_over = |mut items: Vec<Item>| {
        items.retain(|item| seen.insert(format!("{}/{}", item.namespace, item.name)));
        each(items);
    };
    let mut pager = Pager::new(reader, *list);
    let mut page = pager.next_page()?;
    while page.resume.is_some() {
        page = overlap(|| pager.next_page(), || hand_over(page.items)).0?;
    }
    hand_over(page.items);
    Ok(())
}

/// The list's label selector, for a reader that must apply it itself.
pub(crate) fn selection(list: &List<'_>) -> Result<impl Fn(&Item) -> bool + use<>, PageError> {
    let selector = Selector::parse(list.labels).map_err(|error| {
        PageError::Unavailable(Gap::new(
            &list.resource.group_kind(),
            list.within.to_api(),
            Reason::ReadFailed,
            error.to_string(),
        ))
    })?;
    Ok(move |item: &Item| selector.is_empty() || is_selected(item, &selector))
}

fn is_selected(item: &Item, selector: &Selector) -> bool {
    let metadata = Metadata::of(item.json.get()).unwrap_or_default();
    let labels = metadata.labels();
    selector.matches(|key| labels.get(key).map(|value| &**value))
}
