//! Fetches schemas. The OpenAPI v3 index gives the hash of each document, so a document is fetched only if the cache
//! lacks that hash.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::StatusCode;
use parking_lot::Mutex;
use serde::Deserialize;
use tenure_core::discovery::Discovery;
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, GroupKind, Reason};

use super::breaker::Topic;
use super::failure::Failure;
use super::objects::api_path;
use super::schema_cache::SchemaCache;
use super::transport::{JSON, Transport};

/// The waits before each new read of an index that lacks a served group version. A new CRD appears in discovery a
/// moment before it appears in the index.
const INDEX_WAITS: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_secs(1)];

type Loaded = Result<Arc<Schemas>, Gap>;

pub(super) struct OpenApi {
    index: Result<Index, Failure>,
    cache: Option<SchemaCache>,
    loaded: Mutex<HashMap<ApiVersion, Arc<OnceLock<Loaded>>>>,
}

#[derive(Deserialize, PartialEq)]
struct Index {
    paths: HashMap<String, Entry>,
}

#[derive(Deserialize, PartialEq)]
struct Entry {
    #[serde(rename = "serverRelativeURL")]
    url: String,
}

impl Index {
    fn fetch(transport: &Transport) -> Result<Self, Failure> {
        transport.document("", "/openapi/v3", JSON)
    }

    /// `None` if the index lacks the group version, and empty if its entry has no usable hash. The rest of the entry's
    /// URL is ignored, because it is wrong when the server is behind a path prefix.
    fn hash(&self, api: &ApiVersion) -> Option<String> {
        let hash = self.paths.get(&api_path(api))?.url.split_once("?hash=").map(|(_, hash)| hash);
        Some(
            hash.filter(|hash| hash.bytes().all(|byte| byte.is_ascii_alphanumeric()))
                .unwrap_or("")
                .to_owned(),
        )
    }
}

impl OpenApi {
    pub fn new(transport: &Transport, cache: Option<SchemaCache>) -> Self {
        Self { index: Index::fetch(transport), cache, loaded: Mutex::default() }
    }

    /// Reads the index again. `None` if that fails for any reason but a denial, since other failures may be temporary.
    pub fn refreshed(&self, transport: &Transport) -> Option<Self> {
        let new = Self::new(transport, self.cache.clone());
        new.index.as_ref().err().is_none_or(|failure| failure.reason() == Reason::Denied).then_some(new)
    }

    /// Whether `older` has the same index, and failed to read no schema for a reason that may be temporary.
    pub fn adds_nothing_to(&self, older: &Self) -> bool {
        let has_failed = |loaded: &Loaded| {
            loaded.as_ref().is_err_and(|gap| !matches!(gap.reason, Reason::Denied | Reason::KindUnknown))
        };
        self.index.as_ref().ok() == older.index.as_ref().ok()
            && !older.loaded.lock().values().filter_map(|slot| slot.get()).any(has_failed)
    }

    /// The group versions whose schemas were asked for and denied.
    pub fn denied(&self) -> Vec<ApiVersion> {
        let is_denied =
            |slot: &OnceLock<Loaded>| matches!(slot.get(), Some(Err(gap)) if gap.reason == Reason::Denied);
        self.loaded.lock().iter().filter(|(_, slot)| is_denied(slot)).map(|(api, _)| api.clone()).collect()
    }

    pub fn schemas(&self, transport: &Transport, discovery: &Discovery, api: &ApiVersion) -> Loaded {
        let slot = Arc::clone(self.loaded.lock().entry(api.clone()).or_default());
        let load = || {
            let gap = |reason, detail| Gap::new(&GroupKind::new(&api.group, ""), "", reason, detail);
            match self.load(transport, discovery, api) {
                Ok(Some(schemas)) => Ok(Arc::new(schemas)),
                Ok(None) => {
                    Err(gap(Reason::KindUnknown, format!("the server publishes no schema for {api}")))
                }
                Err(failure) => {
                    Err(gap(failure.reason(), format!("cannot read the schema of {api}: {failure}")))
                }
            }
        };
        slot.get_or_init(load).clone()
    }

    fn load(
        &self,
        transport: &Transport,
        discovery: &Discovery,
        api: &ApiVersion,
    ) -> Result<Option<Schemas>, Failure> {
        let Some(hash) = self.hash(transport, discovery, api)? else { return Ok(None) };
        if hash.is_empty() {
            return download(transport, api, "").map(Some);
        }
        if let Some(schemas) = self.cache.as_ref().and_then(|cache| cache.load(api, &hash)) {
            return Ok(Some(schemas));
        }
        match download(transport, api, &format!("?hash={hash}")) {
            Ok(schemas) => {
                if let Some(cache) = &self.cache {
                    // A cache that cannot be written only makes the next run slower.
                    cache.store(api, &hash, &schemas).ok();
                }
                Ok(Some(schemas))
            }
            // The document has changed since the index was read, so it does not belong under this hash.
            Err(failure) if failure.is(StatusCode::MOVED_PERMANENTLY) => {
                download(transport, api, "").map(Some)
            }
            Err(failure) => Err(failure),
        }
    }

    fn hash(
        &self,
        transport: &Transport,
        discovery: &Discovery,
        api: &ApiVersion,
    ) -> Result<Option<String>, Failure> {
        let mut hash = self.index.as_ref().map_err(Failure::clone)?.hash(api);
        let is_served = discovery.resources.iter().any(|resource| resource.api == *api);
        for wait in INDEX_WAITS {
            if hash.is_none() && is_served {
                std::thread::sleep(wait);
                hash = Index::fetch(transport)?.hash(api);
            }
        }
        Ok(hash)
    }
}

fn download(transport: &Transport, api: &ApiVersion, query: &str) -> Result<Schemas, Failure> {
    let path = format!("/openapi/v3/{}", api_path(api));
    let topic = Topic { group: api.group.clone(), collection: path.clone() };
    Schemas::compile(&transport.get(&topic, &(path + query), JSON)?).map_err(|_| Failure::Unreadable)
}
