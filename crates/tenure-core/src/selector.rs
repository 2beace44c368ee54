//! Label selectors, in the syntax of `kubectl -l`.

use std::iter::{self, Peekable};
use std::str::FromStr;

use serde_json::Value;

/// Requirements on labels that must all hold. The default has none, so it matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    requirements: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Requirement {
    key: String,
    test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Test {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

/// Why a selector could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SelectorError {
    #[error("expected {expected}, but found `{found}`")]
    Unexpected { expected: &'static str, found: String },
    #[error("expected {expected}, but the selector ends")]
    Unfinished { expected: &'static str },
    #[error("`{0}` is not a label key, such as `app` or `example.com/tier`")]
    Key(String),
    #[error("`{0}` is not a label value: up to 63 letters and digits, with `-`, `_` or `.` between them")]
    Value(String),
    #[error("`<` and `>` need a whole number, but found `{0}`")]
    Number(String),
}

impl Selector {
    /// Reads a selector such as `app=web,tier notin (cache,db),!canary`.
    pub fn parse(text: &str) -> Result<Self, SelectorError> {
        let mut tokens = tokens(text).peekable();
        let mut requirements = Vec::new();
        if tokens.peek().is_none() {
            return Ok(Self::default());
        }
        loop {
            requirements.push(requirement(&mut tokens)?);
            match tokens.next() {
                None => return Ok(Self { requirements }),
                Some(",") => {}
                other => return Err(unexpected("`,`", other)),
            }
        }
    }

    /// Reads a selector in an object: a plain map of labels, or `matchLabels` and `matchExpressions`.
    pub(crate) fn of_json(written: &Value) -> Option<Self> {
        let fields = written.as_object()?;
        let is_plain = fields.values().all(Value::is_string);
        let labels =
            if is_plain { written } else { &written["matchLabels"] }.as_object().into_iter().flatten();
        let labels = labels.map(|(key, value)| {
            Some(Requirement { key: key.clone(), test: Test::In(vec![value.as_str()?.to_owned()]) })
        });
        let expressions = written["matchExpressions"].as_array().into_iter().flatten().map(|expression| {
            let values = || serde_json::from_value(expression["values"].clone()).ok();
            let test = match expression["operator"].as_str()? {
                "In" => Test::In(values()?),
                "NotIn" => Test::NotIn(values()?),
                "Exists" => Test::Exists,
                "DoesNotExist" => Test::Absent,
                _ => return None,
            };
            Some(Requirement { key: expression["key"].as_str()?.to_owned(), test })
        });
        Some(Self { requirements: labels.chain(expressions).collect::<Option<_>>()? })
    }

    /// The labels that must have one exact value.
    pub(crate) fn equalities(&self) -> impl Iterator<Item = (&str, &str)> {
        self.requirements.iter().filter_map(|Requirement { key, test }| match test {
            Test::In(values) if values.len() == 1 => Some((key.as_str(), values.first()?.as_str())),
            _ => None,
        })
    }

    /// Whether there is no requirement.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// Whether an object matches. `label` gives the value of one of its labels.
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.requirements.iter().all(|Requirement { key, test }| test.passes(label(key)))
    }
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<Self, SelectorError> {
        Self::parse(text)
    }
}

impl Test {
    fn passes(&self, value: Option<&str>) -> bool {
        let among = |values: &[String]| values.iter().any(|listed| Some(listed.as_str()) == value);
        let number = || value?.parse::<i64>().ok();
        match self {
            Self::Exists => value.is_some(),
            Self::Absent => value.is_none(),
            Self::In(values) => among(values),
            Self::NotIn(values) => !among(values),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

const SYMBOLS: [&str; 9] = ["==", "!=", "=", "!", "<", ">", "(", ")", ","];
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        rest = rest.trim_start_matches(SPACES);
        let length = match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            Some(symbol) => symbol.len(),
            None => rest.find(|c| SPACES.contains(&c) || "=!<>(),".contains(c)).unwrap_or(rest.len()),
        };
        let token;
        (token, rest) = rest.split_at(length);
        (!token.is_empty()).then_some(token)
    })
}

fn requirement<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
) -> Result<Requirement, SelectorError> {
    let negated = tokens.next_if_eq(&"!").is_some();
    let key = match tokens.next() {
        Some(key) if is_key(key) => key.to_owned(),
        Some(word) if !SYMBOLS.contains(&word) => return Err(SelectorError::Key(word.to_owned())),
        other => return Err(unexpected("a label key", other)),
    };
    if negated {
        return Ok(Requirement { key, test: Test::Absent });
    }
    let number = |text: String| text.parse().map_err(|_| SelectorError::Number(text));
    let test = match tokens.next_if(|token| *token != ",") {
        None => Test::Exists,
        Some("=" | "==") => Test::In(vec![value(tokens)?]),
        Some("!=") => Test::NotIn(vec![value(tokens)?]),
        Some("in") => Test::In(values(tokens)?),
        Some("notin") => Test::NotIn(values(tokens)?),
        Some(">") => Test::Above(number(value(tokens)?)?),
        Some("<") => Test::Below(number(value(tokens)?)?),
        other => return Err(unexpected("`=`, `!=`, `in`, `notin`, `<` or `>`", other)),
    };
    Ok(Requirement { key, test })
}

/// A value may be left out, which stands for the empty one.
fn value<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Result<String, SelectorError> {
    match tokens.next_if(|token| !SYMBOLS.contains(token)) {
        Some(word) if !is_name(word) => Err(SelectorError::Value(word.to_owned())),
        word => Ok(word.unwrap_or_default().to_owned()),
    }
}

fn values<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Result<Vec<String>, SelectorError> {
    if tokens.next_if_eq(&"(").is_none() {
        return Err(unexpected("`(`", tokens.next()));
    }
    let mut values = Vec::new();
    loop {
        values.push(value(tokens)?);
        match tokens.next() {
            Some(")") => return Ok(values),
            Some(",") => {}
            other => return Err(unexpected("`,` or `)`", other)),
        }
    }
}

fn unexpected(expected: &'static str, found: Option<&str>) -> SelectorError {
    match found {
        Some(found) => SelectorError::Unexpected { expected, found: found.to_owned() },
        None => SelectorError::Unfinished { expected },
    }
}

fn is_key(text: &str) -> bool {
    let is_dns_label = |part: &str| is_word(part, "-") && !part.contains(|c: char| c.is_ascii_uppercase());
    match text.split_once('/') {
        Some((prefix, name)) => prefix.len() <= 253 && prefix.split('.').all(is_dns_label) && is_name(name),
        None => is_name(text),
    }
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, "-_.")
}

/// Letters and digits, with any of `inner` between them.
fn is_word(text: &str, inner: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(alphanumeric)
        && text.ends_with(alphanumeric)
        && text.chars().all(|c| alphanumeric(c) || inner.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selects(selector: &str) -> bool {
        let labels = [("app", "web"), ("example.com/rank", "7"), ("blank", ""), ("in", "notin")];
        let label = |key: &str| labels.iter().find(|label| label.0 == key).map(|label| label.1);
        Selector::parse(selector).unwrap().matches(label)
    }

    #[test]
    fn each_operator_tests_its_label() {
        for (yes, no) in [
            ("app", "tier"),
            ("!tier", "!app"),
            ("app=web", "app=db"),
            (" app == web ", "tier==web"),
            ("app!=db", "app!=web"),
            ("app in (db, web)", "app in (db)"),
            ("app notin(db)", "app notin (db,web)"),
            ("example.com/rank>6", "example.com/rank>7"),
            ("example.com/rank<8", "app<8"),
            ("app,!tier,in in (notin)", "app=web,tier"),
        ] {
            assert!(selects(yes), "{yes}");
            assert!(!selects(no), "{no}");
        }
    }

    #[test]
    fn a_missing_label_passes_negative_tests() {
        assert!(selects("tier!=db,tier notin (db),tier!="));
    }

    #[test]
    fn a_value_left_out_is_the_empty_value() {
        assert!(selects("blank=,blank in (),blank in (a,)"));
        assert!(!selects("tier="));
    }

    #[test]
    fn no_requirement_matches_everything() {
        assert!(Selector::parse(" ").unwrap().is_empty());
        assert!(Selector::default().matches(|_| None));
    }

    #[test]
    fn a_mistake_is_named() {
        for (selector, message) in [
            ("app,", "expected a label key, but the selector ends"),
            ("=web", "expected a label key, but found `=`"),
            ("!app=web", "expected `,`, but found `=`"),
            ("app web", "expected `=`, `!=`, `in`, `notin`, `<` or `>`, but found `web`"),
            ("app in web", "expected `(`, but found `web`"),
            ("app in (web", "expected `,` or `)`, but the selector ends"),
            ("A.com/x", "`A.com/x` is not a label key, such as `app` or `example.com/tier`"),
            ("rank>x", "`<` and `>` need a whole number, but found `x`"),
        ] {
            assert_eq!(Selector::parse(selector).unwrap_err().to_string(), message);
        }
        assert_eq!(Selector::parse("app=é*"), Err(SelectorError::Value("é*".into())));
    }
}
