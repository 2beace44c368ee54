//! Reads and saves a user's OIDC tokens, in the kubeconfig file that defines the user.

use std::fs::File;
use std::io::{self, Seek, Write};

use serde_json::Value;

use super::lock::WriteLock;
use super::{REFRESH_TOKEN, Settings};
use crate::live::kubeconfig::{self, UserEntry};

/// How many occurrences of an old token are tried. Each costs a parse of the file.
const MAX_PLACES: usize = 100;

/// The settings as they are in the file now.
pub(super) fn read(entry: &UserEntry) -> Result<Settings, String> {
    let settings = text(entry).and_then(|text| {
        let mut documents = parse(&text)?;
        let settings = settings_in(&mut documents, &entry.name)?.iter();
        Ok(settings.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect())
    });
    settings.map(Settings).map_err(|error| not_refreshed(entry, &error))
}

/// Fails if [`save`] would, so that the refresh token is not spent.
pub(super) fn check_writable(entry: &UserEntry) -> Result<(), String> {
    let opened = WriteLock::take(&entry.file).and_then(|_lock| File::options().write(true).open(&entry.file));
    opened.map(drop).map_err(|error| not_refreshed(entry, &error))
}

/// Sets these settings, and leaves the rest of the file as it is.
pub(super) fn save(entry: &UserEntry, tokens: &[(&str, &str)]) -> Result<(), String> {
    // The old refresh token is spent, so the new one is written even if the lock cannot be had.
    let _lock = WriteLock::take(&entry.file);
    let saved = text(entry).and_then(|text| {
        let text = tokens.iter().try_fold(text, |text, (key, token)| set(&text, &entry.name, key, token))?;
        overwrite(&mut File::options().write(true).open(&entry.file)?, text.into_bytes())
    });
    saved.map_err(|error| {
        format!("cannot save its new OIDC tokens in {}: {error}; log in again", entry.file.display())
    })
}

fn not_refreshed(entry: &UserEntry, error: &io::Error) -> String {
    let file = entry.file.display();
    format!(
        "its OIDC id-token was not refreshed, since a new {REFRESH_TOKEN} could not be saved in {file}: {error}"
    )
}

fn text(entry: &UserEntry) -> io::Result<String> {
    // A pipe cannot be read twice.
    if !entry.file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(tenure_yaml::decode(&kubeconfig::read(&entry.file)?).into_owned())
}

fn parse(text: &str) -> io::Result<Vec<Value>> {
    kubeconfig::documents(text).ok_or_else(|| io::Error::other("it is not valid YAML"))
}

fn settings_in<'a>(
    documents: &'a mut [Value],
    user: &str,
) -> io::Result<&'a mut serde_json::Map<String, Value>> {
    let mut users =
        documents.iter_mut().filter_map(|config| config.get_mut("users")?.as_array_mut()).flatten();
    users
        .find(|named| named["name"] == user)
        .and_then(|named| named.pointer_mut("/user/auth-provider/config")?.as_object_mut())
        .ok_or_else(|| io::Error::other(format!("it has no OIDC settings for the user {user}")))
}

/// Swaps the old value for the new one in the text, which keeps comments and layout. Where that does not give the right
/// kubeconfig, as when there is no old value, the file is written anew, as kubectl always does.
fn set(text: &str, user: &str, key: &str, token: &str) -> io::Result<String> {
    let mut wanted = parse(text)?;
    let old = settings_in(&mut wanted, user)?.insert(key.to_owned(), token.into());
    let old = old.as_ref().and_then(Value::as_str).filter(|old| !old.is_empty());
    let places = old.into_iter().flat_map(|old| text.match_indices(old)).take(MAX_PLACES);
    let mut swapped = places.map(|(at, old)| [&text[..at], token, &text[at + old.len()..]].concat());
    let right = swapped.find(|text| parse(text).is_ok_and(|documents| documents == wanted));
    Ok(right.unwrap_or_else(|| match wanted.as_slice() {
        [config] if text.trim_start().starts_with('{') => format!("{config:#}\n"),
        documents => Vec::from_iter(documents.iter().map(tenure_yaml::to_yaml)).join("---\n"),
    }))
}

/// Writes in place, which keeps the file's mode, owner and links. The file is never emptied, and first grows by blank
/// lines, so that a full disk leaves the old contents.
fn overwrite(file: &mut File, mut contents: Vec<u8>) -> io::Result<()> {
    let (old_length, new_length) = (file.seek(io::SeekFrom::End(0))? as usize, contents.len());
    file.write_all(&vec![b'\n'; new_length.saturating_sub(old_length)])?;
    contents.resize(new_length.max(old_length), b'\n');
    file.rewind()?;
    file.write_all(&contents)?;
    file.set_len(new_length as u64)?;
    file.sync_all()
}
