//! Objects named on a command line, as for kubectl: `deploy/web`, `Deployment/web`, `deployments.apps web`.

use std::collections::HashSet;

use crate::discovery::{Discovery, Resource};
use crate::{GroupKind, ObjectRef};

/// A type as the user wrote it, and one name or none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    r#type: String,
    pub name: Option<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NamingError {
    #[error("`{0}` does not name an object; write TYPE/NAME, or TYPE NAME")]
    Malformed(String),
    #[error("name one object as TYPE/NAME, such as `deploy/web`")]
    NotOne,
    #[error("a label selector or all namespaces go with a type, not with names")]
    SelectedAndNamed,
    #[error(transparent)]
    Selector(#[from] crate::selector::SelectorError),
    #[error("the cluster has no type `{written}`{}", suggestion.as_ref().map(|near| format!("; did you mean `{near}`?")).unwrap_or_default())]
    UnknownType { written: String, suggestion: Option<String> },
}

impl std::fmt::Display for Named {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.r#type)?;
        self.name.iter().try_for_each(|name| write!(out, "/{name}"))
    }
}

impl Named {
    /// Reads `TYPE/NAME…`, `TYPE NAME…`, or `TYPE[,TYPE…]` alone for all of a type.
    pub fn parse(words: &[String]) -> Result<Vec<Self>, NamingError> {
        let named = |r#type: &str, name: Option<&str>| {
            let is_valid = !r#type.is_empty() && name.is_none_or(crate::is_path_segment);
            let named = Self { r#type: r#type.to_owned(), name: name.map(str::to_owned) };
            if is_valid { Ok(named) } else { Err(NamingError::Malformed(words.join(" "))) }
        };
        match words {
            [] => Ok(Vec::new()),
            [types] if !types.contains('/') => types.split(',').map(|r#type| named(r#type, None)).collect(),
            [r#type, names @ ..] if !r#type.contains('/') => r#type
                .split(',')
                .flat_map(|r#type| names.iter().map(move |name| named(r#type, Some(name))))
                .collect(),
            _ => words
                .iter()
                .map(|word| word.split_once('/').unwrap_or_default())
                .map(|(r#type, name)| named(r#type, Some(name)))
                .collect(),
        }
    }

    /// Reads `TYPE/NAME` or `TYPE NAME`.
    pub fn parse_one(words: &[String]) -> Result<Self, NamingError> {
        Self::only(Self::parse(words)?)
    }

    /// Refuses anything but one object with a name.
    pub fn only(named: Vec<Self>) -> Result<Self, NamingError> {
        match <[Self; 1]>::try_from(named) {
            Ok([one]) if one.name.is_some() => Ok(one),
            _ => Err(NamingError::NotOne),
        }
    }

    /// The `objects` that any of the names matches. `namespace` is the one to look in, or `None` for all.
    pub fn choose<'o>(
        named: &[Self],
        discovery: &Discovery,
        namespace: Option<&str>,
        objects: impl Iterator<Item = &'o ObjectRef>,
    ) -> Result<HashSet<&'o ObjectRef>, NamingError> {
        let wanted = named
            .iter()
            .map(|named| Ok((named.kind(discovery)?, named.name.as_ref())))
            .collect::<Result<Vec<_>, NamingError>>()?;
        let is_named = |object: &&ObjectRef| {
            wanted.iter().any(|(kind, name)| {
                kind.is(&object.group, &object.kind) && name.is_none_or(|name| *name == object.name)
            }) && object.in_namespace().zip(namespace).is_none_or(|(own, wanted)| own == wanted)
        };
        Ok(objects.filter(is_named).collect())
    }

    /// Whether the type is `release`, which means a Helm release unless the cluster has a type of that name.
    pub fn is_release(&self, discovery: &Discovery) -> bool {
        let is_unclaimed = || self.kind(discovery).is_err();
        self.name.is_some()
            && match self.r#type.to_lowercase().as_str() {
                "release.helm.sh" => true,
                "release" | "releases" => is_unclaimed(),
                _ => false,
            }
    }

    /// The kind that the type names. If its API group does not answer, the type is taken as the kind, as
    /// written.
    pub fn kind(&self, discovery: &Discovery) -> Result<GroupKind, NamingError> {
        let written = self.r#type.to_lowercase();
        let (word, qualifier) = written.split_once('.').unwrap_or((&written, ""));
        let is_in_group = |resource: &&Resource| {
            let api = &resource.api;
            let group = qualifier
                .strip_prefix(&api.version)
                .and_then(|rest| rest.strip_prefix('.'))
                .unwrap_or(qualifier);
            // As in kubectl, a prefix of the group is enough.
            qualifier == api.version || api.group.starts_with(group)
        };
        let mut in_group: Vec<&Resource> = discovery.resources.iter().filter(is_in_group).collect();
        in_group.sort_by_key(|resource| {
            !qualifier.ends_with(&resource.api.group) || resource.api.group.is_empty() != qualifier.is_empty()
        });
        let candidates = || in_group.iter().copied();
        let by_name = |resource: &&Resource| {
            [&resource.plural, &resource.singular, &resource.kind]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(word))
        };
        let found = candidates()
            .find(by_name)
            .or_else(|| candidates().find(|resource| resource.short_names.iter().any(|short| short == word)));
        if let Some(resource) = found {
            return Ok(resource.group_kind());
        }
        if let Some(api) = discovery.unanswered.iter().find(|api| {
            [api.group.clone(), format!("{}.{}", api.version, api.group)].contains(&qualifier.to_owned())
        }) {
            return Ok(GroupKind::new(&api.group, self.r#type.split('.').next().unwrap_or_default()));
        }
        let spellings = discovery
            .resources
            .iter()
            .flat_map(|it| [&it.singular, &it.plural].into_iter().chain(&it.short_names));
        let suggestion = nearest(word, spellings.map(String::as_str)).map(str::to_owned);
        Err(NamingError::UnknownType { written: self.r#type.clone(), suggestion })
    }
}

/// A validated namespace name. With an invalid one, every object would look missing.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct NamespaceName(pub String);

impl TryFrom<String> for NamespaceName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        {
            return Err("a namespace is named with lower-case letters, digits and `-`");
        }
        Ok(Self(name))
    }
}

/// The candidate of which `written` is most likely a typo, if any is close enough.
pub fn nearest<'c>(written: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    let tolerance = written.len().div_ceil(4).min(3);
    let distances =
        candidates.into_iter().map(|candidate| (strsim::osa_distance(written, candidate), candidate));
    distances
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// What the user may have meant by an absent object: the same name in another namespace, or a similar name in
/// the same one.
pub fn suggest(absent: &ObjectRef, existing: &[ObjectRef]) -> Option<ObjectRef> {
    let beside =
        || existing.iter().filter(|object| object.namespace == absent.namespace && *object != absent);
    let similar = nearest(&absent.name, beside().map(|object| object.name.as_str()));
    let elsewhere = || existing.iter().find(|object| object.name == absent.name && *object != absent);
    let longer = || beside().find(|object| object.name.starts_with(&absent.name));
    elsewhere()
        .or_else(|| beside().find(|object| Some(object.name.as_str()) == similar))
        .or_else(longer)
        .cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(words: &str) -> Result<Vec<String>, NamingError> {
        let resource = |group: &str, kind: &str, short: &str| Resource {
            api: crate::ApiVersion::new(group, "v1"),
            kind: kind.to_owned(),
            plural: kind.to_lowercase() + "s",
            singular: kind.to_lowercase(),
            short_names: vec![short.to_owned()],
            namespaced: true,
            verbs: Vec::new(),
            subresources: Vec::new(),
        };
        let resources = vec![
            resource("", "Service", "svc"),
            resource("apps.example.com", "Job", "j"),
            resource("apps", "Job", "j"),
            resource("serving.example.com", "Service", "ksvc"),
        ];
        let discovery = Discovery { resources, unanswered: Vec::new() };
        let named = Named::parse(&words.split(' ').map(str::to_owned).collect::<Vec<_>>())?;
        named
            .iter()
            .map(|named| named.kind(&discovery).map(|kind| format!("{}.{}", kind.kind, kind.group)))
            .collect()
    }

    #[test]
    fn a_type_is_spelled_as_for_kubectl() {
        assert_eq!(
            kinds("Service/a services.v1./a service.serv/a").unwrap(),
            ["Service.", "Service.", "Service.serving.example.com"]
        );
        assert_eq!(kinds("jobs.apps/a jobs.v1.apps/a").unwrap(), ["Job.apps", "Job.apps"]);
        assert_eq!(kinds("svc,ksvc a").unwrap(), ["Service.", "Service.serving.example.com"]);
        assert!(matches!(kinds("svc/a b"), Err(NamingError::Malformed(_))));
    }
}
