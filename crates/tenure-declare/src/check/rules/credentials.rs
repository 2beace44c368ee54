//! Rules about credentials outside Secrets. A finding here fails a build, so a doubtful case is not reported.

use super::Hits;
use super::pods::containers;
use crate::check::declared::Declared;
use crate::check::field::Field;
use crate::check::object::Object;
use crate::check::shape::decode_text;

/// For each known kind of key: its prefix, the least number of characters after the prefix, and its name in messages.
const KEY_PATTERNS: [(&str, usize, &str); 11] = [
    ("AKIA", 16, "an AWS access key"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("github_pat_", 60, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("xoxb-", 30, "a Slack token"),
    ("xoxp-", 30, "a Slack token"),
    ("sk_live_", 24, "a Stripe key"),
    ("sk-", 40, "an API key"),
    ("hf_", 34, "a Hugging Face token"),
];

const PASSWORD_ENDINGS: [&str; 3] = ["PASSWORD", "PASSWD", "PASSPHRASE"];

/// A variable with one of these endings often holds only the name of a Secret or of a Secret's key, so it is reported
/// only if its value looks generated.
const TOKEN_ENDINGS: [&str; 8] =
    ["SECRET", "TOKEN", "APIKEY", "API_KEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY", "_PASS"];

/// Anywhere in a name, these words say that the value is public, or only leads to a secret.
const HARMLESS_WORDS: [&str; 8] =
    ["EXISTING", "FIELD", "FILE", "HEADER", "NAME", "PATH", "PUBLIC", "PUBLISHABLE"];

const SWITCHES: [&str; 10] =
    ["true", "false", "yes", "no", "on", "off", "enabled", "disabled", "none", "null"];

pub(super) fn literal_secret<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    variables(object)
        .filter(|(name, value)| is_secret(name, value.text()) && known_key(value.text()).is_none())
        .map(|(name, value)| (value, format!("`{name}` is set to a literal secret")))
        .collect()
}

pub(super) fn api_key_in_env<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    variables(object)
        .filter_map(|(name, value)| {
            let what = known_key(value.text())?;
            Some((value, format!("`{name}` holds what looks like {what}")))
        })
        .collect()
}

pub(super) fn private_key_in_configmap<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    if object.kind() != ("", "ConfigMap") {
        return Vec::new();
    }
    let plain = object.get("data").entries().filter(|(_, entry)| has_private_key(entry.text()));
    let encoded = (object.get("binaryData").entries())
        .filter(|(_, entry)| decode_text(entry.text()).is_some_and(|text| has_private_key(&text)));
    plain.chain(encoded).map(|(_, entry)| (entry, "the entry holds a private key".to_owned())).collect()
}

fn variables<'o>(object: &'o Object<'_>) -> impl Iterator<Item = (&'o str, Field<'o>)> {
    let variables = containers(object).flat_map(|container| container.get("env").items());
    variables.map(|variable| (variable.get("name").text(), variable.get("value")))
}

fn is_secret(name: &str, value: &str) -> bool {
    let (name, value) = (name.to_uppercase().replace(['-', '.'], "_"), value.trim());
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let is_harmless = name.split('_').any(|word| HARMLESS_WORDS.contains(&word))
        || value.len() < 4
        || SWITCHES.iter().any(|switch| switch.eq_ignore_ascii_case(value))
        || is_reference(value);
    let is_password = ends_in(&PASSWORD_ENDINGS) && !name.contains("SECRET");
    !is_harmless && (is_password || (ends_in(&TOKEN_ENDINGS) && looks_generated(value)))
}

/// Whether the value only refers to a secret: it is a path, a placeholder, or an address that an injector resolves,
/// such as `vault:secret/data/db#password`.
fn is_reference(value: &str) -> bool {
    ["/", "./", "../", "~/", "$", "<", "@", "%", "__"].iter().any(|start| value.starts_with(start))
        || ["$(", "${", "{{", "ENC[", "@azurekeyvault", "/secrets/"].iter().any(|mark| value.contains(mark))
        || value.starts_with("arn:")
        || (value.contains(':') && value.contains('/'))
}

/// Names are made of words, whereas a generated value has a long run in which digits keep interrupting letters.
fn looks_generated(value: &str) -> bool {
    let interruptions = |run: &str| {
        run.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count()
    };
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= 12 && interruptions(run) >= 3)
}

fn known_key(value: &str) -> Option<&'static str> {
    let recognise = |word: &str| {
        KEY_PATTERNS.iter().find_map(|&(start, length, what)| {
            let rest = word.strip_prefix(start)?;
            // A placeholder repeats one letter or says what it is, and a name has no capitals.
            let is_real = rest.chars().collect::<std::collections::HashSet<_>>().len() >= 8
                && rest.contains(|c: char| c.is_ascii_uppercase())
                && !rest.contains("EXAMPLE")
                && rest.split(['-', '_']).any(|run| run.len() >= 12);
            (rest.len() >= length && is_real).then_some(what)
        })
    };
    let mut words = value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    words.find_map(recognise).or_else(|| has_private_key(value).then_some("a private key"))
}

/// Looks for a whole PEM block. The header alone does not count, since scripts and documentation mention it.
fn has_private_key(text: &str) -> bool {
    text.split("-----BEGIN ").skip(1).any(|block| {
        let mut parts = block.split("-----");
        let (label, body) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let mut runs = body.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/');
        label.contains("PRIVATE KEY") && parts.next().is_some() && runs.any(|run| run.len() >= 60)
    })
}
