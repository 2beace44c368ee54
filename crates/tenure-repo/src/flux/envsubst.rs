//! Flux's substitution of `${NAME}`, with the forms that it borrows from bash.

use std::collections::{BTreeMap, BTreeSet};

use globset::GlobBuilder;

use super::source_ignore::without_alternatives;

const MOST_NESTING: usize = 32;
const LONGEST_RESULT: usize = 16 << 20;
/// Trimming tries a pattern on each start or end of the value.
const LONGEST_TRIMMED: usize = 4096;
/// Longer ones come before those that they start with.
const OPERATORS: [&str; 19] =
    [":-", ":=", ":?", ":+", "=", ":", ",,", ",", "^^", "^", "##", "#", "%%", "%", "//", "/#", "/%", "/", ""];

pub struct Substitution {
    pub variables: BTreeMap<String, String>,
    /// The variables that were used with no default and are not set. They count as empty.
    pub unset: BTreeSet<String>,
}

impl Substitution {
    /// `None` if the text has a `${` that Flux cannot read.
    pub fn apply(&mut self, mut text: &str) -> Option<String> {
        self.text(&mut text, &[], &["$$"], 0)
    }

    /// Reads up to one of `ends`. Each of `escapes` stands for its second character.
    fn text(&mut self, rest: &mut &str, ends: &[char], escapes: &[&str], depth: usize) -> Option<String> {
        let mut out = String::new();
        while let Some(next) = rest.chars().next().filter(|next| !ends.contains(next)) {
            if let Some(escape) = escapes.iter().find(|escape| take(rest, escape)) {
                out.extend(escape.chars().last());
            } else if take(rest, "${") {
                out += &self
                    .expansion(rest, depth + 1)
                    .filter(|value| out.len() + value.len() < LONGEST_RESULT)?;
            } else {
                out.push(next);
                *rest = rest.get(next.len_utf8()..)?;
            }
        }
        Some(out)
    }

    /// Reads what follows `${`, with the closing brace.
    fn expansion(&mut self, rest: &mut &str, depth: usize) -> Option<String> {
        let wants_length = take(rest, "#");
        let name;
        (name, *rest) = rest.split_at(rest.find(|it: char| !it.is_alphanumeric() && it != '_')?);
        let operator = OPERATORS.into_iter().find(|operator| take(rest, operator))?;
        if name.is_empty() || depth > MOST_NESTING {
            return None;
        }
        let is_default = matches!(operator, ":-" | ":=" | ":?" | ":+" | "=");
        if !is_default && !self.variables.contains_key(name) {
            self.unset.insert(name.to_owned());
        }
        let value = self.variables.get(name).cloned().unwrap_or_default();
        let result = match operator {
            "" if wants_length => value.len().to_string(),
            "" => value,
            // Flux reads `:?` and `:+` as defaults too.
            _ if is_default => {
                let default = self.text(rest, &['}'], &[], depth)?;
                if value.is_empty() { default } else { value }
            }
            ",," => value.to_lowercase(),
            "^^" => value.to_uppercase(),
            "," => value.chars().take(1).flat_map(char::to_lowercase).chain(value.chars().skip(1)).collect(),
            "^" => value.chars().take(1).flat_map(char::to_uppercase).chain(value.chars().skip(1)).collect(),
            ":" => {
                let offset = self.text(rest, &[':', '}'], &[], depth)?;
                let length = if take(rest, ":") { Some(self.text(rest, &['}'], &[], depth)?) } else { None };
                substring(value, &offset, length.as_deref())?
            }
            "#" | "##" | "%" | "%%" => trim(&value, operator, &self.text(rest, &['}'], &[], depth)?)?,
            _ => {
                let escapes = ["$$", r"\/", r"\\"];
                let old = self.text(rest, &['/'], &escapes, depth)?;
                *rest = rest.strip_prefix('/')?.trim_start_matches('/');
                replace(value, operator, &old, &self.text(rest, &['}'], &escapes, depth)?)?
            }
        };
        take(rest, "}").then_some(result)
    }
}

fn take(rest: &mut &str, start: &str) -> bool {
    rest.strip_prefix(start).map(|after| *rest = after).is_some()
}

/// Counts bytes. An offset or a length that is no number leaves the value whole.
fn substring(value: String, offset: &str, length: Option<&str>) -> Option<String> {
    let (Ok(offset), Ok(length)) = (offset.parse::<isize>(), length.map(str::parse::<isize>).transpose())
    else {
        return Some(value);
    };
    let start = usize::try_from(offset).unwrap_or(value.len().saturating_add_signed(offset));
    let length = length.map_or(Some(usize::MAX), |length| usize::try_from(length).ok())?;
    Some(String::from_utf8_lossy(&Vec::from_iter(value.bytes().skip(start).take(length))).into_owned())
}

fn trim(value: &str, operator: &str, pattern: &str) -> Option<String> {
    if value.len() > LONGEST_TRIMMED {
        return None;
    }
    let Ok(glob) =
        GlobBuilder::new(&without_alternatives(pattern).replace("**", "*")).backslash_escape(true).build()
    else {
        return Some(value.to_owned());
    };
    let (glob, is_start) = (glob.compile_matcher(), operator.starts_with('#'));
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let cuts = cuts.map(|(start, end)| if is_start { (start, end) } else { (end, start) });
    let kept = cuts.filter(|(cut, _)| !cut.is_empty() && glob.is_match(cut)).map(|(_, kept)| kept);
    let kept =
        if operator.len() == 1 { kept.max_by_key(|it| it.len()) } else { kept.min_by_key(|it| it.len()) };
    Some(kept.unwrap_or(value).to_owned())
}

/// `old` is plain text, not a pattern.
fn replace(value: String, operator: &str, old: &str, new: &str) -> Option<String> {
    if value.matches(old).count().saturating_mul(new.len()) > LONGEST_RESULT {
        return None;
    }
    Some(match operator {
        "/" => value.replacen(old, new, 1),
        "//" => value.replace(old, new),
        // Flux replaces a start or an end only by some text, never by nothing.
        _ if new.is_empty() => value,
        "/#" => value.strip_prefix(old).map_or(value.clone(), |rest| format!("{new}{rest}")),
        _ => value.strip_suffix(old).map_or(value.clone(), |rest| format!("{rest}{new}")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_flux_cannot_read_and_what_grows_without_end_are_refused() {
        let doubling = (0..12).fold("${a}".to_owned(), |inner, _| format!("${{a//a/{inner}}}"));
        let nested = "${b:=".repeat(100) + &"}".repeat(100);
        for text in ["${", "${}", "${a", "${a b}", "${a-b}", "${a/b}", "${a:1:-1}", &doubling, &nested] {
            let variables = BTreeMap::from([("a".to_owned(), "a".repeat(10))]);
            assert_eq!(Substitution { variables, unset: BTreeSet::new() }.apply(text), None, "{text}");
        }
    }
}
