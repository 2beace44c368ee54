//! Following a list from page to page.

use std::collections::HashSet;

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
                    return Err(self.gap("does not advance"));
                }
                Ok(page) => {
                    self.resume.clone_from(&page.resume);
                    return Ok(page);
                }
                Err(PageError::Expired) if self.restarts < MAX_RESTARTS => {
                    self.restarts += 1;
                    self.resume = None;
                }
                Err(PageError::Expired) => return Err(self.gap("keeps expiring before its end")),
                Err(PageError::Unavailable(gap)) => return Err(gap),
            }
        }
    }

    fn gap(&self, fault: &str) -> Gap {
        let List { resource, namespace, .. } = self.list;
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
