//! A release as the user names it.

use std::str::FromStr;

use super::{History, RECORD_LABELS, Release, release_ref};
use crate::{Gap, Lookup, Namespaces, ObjectRef, Reason};

/// `NAME` or `NAMESPACE/NAME`. Both parts are valid names, so they can stand in a selector.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct ReleaseName {
    /// `None` to look in every namespace.
    namespace: Option<String>,
    name: String,
}

impl FromStr for ReleaseName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (namespace, name) =
            text.split_once('/').map_or((None, text), |(namespace, name)| (Some(namespace), name));
        let is_name = |part: &str| {
            let is_inner = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '.';
            part.chars().all(is_inner)
                && part.len() <= 63
                && !part.is_empty()
                && part.trim_matches(['-', '.']) == part
        };
        if !is_name(name) || !namespace.is_none_or(is_name) {
            return Err("a release is named NAME or NAMESPACE/NAME, with letters, digits, `-` and `.`");
        }
        Ok(Self { namespace: namespace.map(str::to_owned), name: name.to_owned() })
    }
}

impl TryFrom<String> for ReleaseName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl ReleaseName {
    /// Finds the one release that was installed from a chart of this name. If none is found and some release
    /// could not be read, the answer is unavailable, since that release might be the one.
    pub fn choose_by_chart(&self, mut releases: Vec<Release>, gaps: Vec<Gap>) -> Lookup<Release> {
        let unreadable = releases.iter().find_map(|release| release.gap().cloned());
        releases.retain(|release| release.report.chart_name == self.name);
        if releases.len() > 1 {
            let names: Vec<String> = releases
                .iter()
                .map(|it| format!("{}/{}", it.report.release.namespace, it.report.release.name))
                .collect();
            let detail = format!(
                "the chart {} is installed as {}; set `release` to one",
                self.name,
                names.join(" and as ")
            );
            return Lookup::Unavailable(Gap::cluster_wide(
                &self.id().group_kind(),
                Reason::Ambiguous,
                detail,
            ));
        }
        only(releases.pop(), gaps.into_iter().chain(unreadable))
    }

    /// Gives a bare name the namespace of `within`, if that is a single one.
    pub fn or_in(self, within: Namespaces<'_>) -> Self {
        Self { namespace: self.namespace.or_else(|| within.only().map(str::to_owned)), ..self }
    }

    /// Where to look for the release.
    pub fn within(&self) -> Namespaces<'_> {
        self.namespace.as_deref().into()
    }

    /// The identity by which reports name the release. A bare name has no namespace.
    pub fn id(&self) -> ObjectRef {
        release_ref(self.within().to_api(), &self.name)
    }

    /// The label selector for the records of this release.
    pub fn labels(&self) -> String {
        format!("{RECORD_LABELS},name={}", self.name)
    }

    /// Picks this release among those that a search found. It is absent only if the search had no gap.
    pub fn choose(&self, mut found: Vec<History>, gaps: Vec<Gap>) -> Lookup<History> {
        found.retain(|history| history.release.name == self.name && !history.is_uninstalled());
        if found.len() > 1 {
            let namespaces: Vec<&str> =
                found.iter().map(|history| history.release.namespace.as_str()).collect();
            let detail = format!(
                "there is a release {0} in each of {1}; write NAMESPACE/{0}",
                self.name,
                namespaces.join(", ")
            );
            return Lookup::Unavailable(Gap::cluster_wide(
                &self.id().group_kind(),
                Reason::Ambiguous,
                detail,
            ));
        }
        only(found.pop(), gaps)
    }
}

fn only<T>(found: Option<T>, gaps: impl IntoIterator<Item = Gap>) -> Lookup<T> {
    match (found, gaps.into_iter().next()) {
        (Some(found), _) => Lookup::Present(found),
        (None, Some(gap)) => Lookup::Unavailable(gap),
        (None, None) => Lookup::Absent,
    }
}
