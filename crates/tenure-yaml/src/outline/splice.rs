//! The text of one change to a document, in the style of the text around it.

use std::ops::Range;

use serde_json::{Value, json};

use crate::emit::{Layout, is_plain, needs_escape, quoted};

/// New text for a range of the document.
pub(super) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// What a value stands in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Document,
    /// Brackets, or JSON.
    Flow,
    /// A block mapping or list. `start` is just after the `:` or `-`, and `column` that of the key or `-`.
    Block {
        start: usize,
        column: usize,
        is_item: bool,
    },
}

/// An entry of a mapping or an item of a list, from its key or `-` to the end of its value.
pub(super) struct Member {
    pub start: usize,
    pub end: usize,
}

pub(super) struct Writer<'t> {
    text: &'t str,
    is_json: bool,
    newline: &'static str,
    layout: Layout,
}

impl<'t> Writer<'t> {
    /// `text` is one document of `file`.
    pub fn new(text: &'t str, file: &str, is_json: bool) -> Self {
        let lines =
            Vec::from_iter(file.lines().take(2000).filter(|line| !line.trim_start().starts_with('#')));
        let step_to = |is_list: bool| {
            lines.iter().zip(lines.iter().skip(1)).find_map(|(key, below)| {
                let opens = key.trim_end().ends_with(':') && !key.trim_start().starts_with("- ");
                let step = indentation(below).checked_sub(indentation(key))?;
                (opens && below.trim_start().starts_with("- ") == is_list && (is_list || step > 0))
                    .then_some(step)
            })
        };
        let layout = Layout {
            mapping: step_to(false).unwrap_or(2),
            list: step_to(true).unwrap_or(0),
            is_name_first: true,
        };
        Self { text, is_json, newline: if file.contains("\r\n") { "\r\n" } else { "\n" }, layout }
    }

    fn at(&self, range: Range<usize>) -> &'t str {
        self.text.get(range).unwrap_or_default()
    }

    fn line_start(&self, offset: usize) -> usize {
        self.at(0..offset).rfind(['\r', '\n']).map_or(0, |it| it + 1)
    }

    /// The offset of the line break.
    fn line_end(&self, offset: usize) -> usize {
        self.at(offset..self.text.len()).find(['\r', '\n']).map_or(self.text.len(), |it| offset + it)
    }

    fn column(&self, offset: usize) -> usize {
        self.at(self.line_start(offset)..offset).chars().count()
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.at(self.line_start(offset)..offset).trim().is_empty()
    }

    fn splice(&self, range: Range<usize>, text: &str) -> Splice {
        Splice { range, text: text.replace('\n', self.newline) }
    }

    /// The value's text, less its tag and anchor.
    fn bare(&self, value: &Range<usize>) -> &'t str {
        let mut text = self.at(value.clone());
        while text.starts_with(['&', '!']) {
            text = text.trim_start_matches(|c: char| !c.is_whitespace()).trim_start();
        }
        text
    }

    pub fn has_brackets(&self, value: &Range<usize>) -> bool {
        self.bare(value).starts_with(['[', '{'])
    }

    pub fn has_aliases(&self, value: &Range<usize>) -> bool {
        let anchor = self.at(value.clone()).split_whitespace().find_map(|word| word.strip_prefix('&'));
        anchor.is_none_or(|name| self.text.contains(&format!("*{name}")))
    }

    pub fn below_key(&self, key: &Range<usize>) -> Holder {
        let colon = self.at(key.end..self.text.len()).find(':').unwrap_or(0);
        Holder::Block { start: key.end + colon + 1, column: self.column(key.start), is_item: false }
    }

    pub fn after_dash(&self, item: &Member) -> Holder {
        Holder::Block { start: item.start + 1, column: self.column(item.start), is_item: true }
    }

    pub fn item(&self, value: &Range<usize>, is_flow: bool) -> Member {
        let dash = self.at(0..value.start).rfind('-').filter(|_| !is_flow);
        Member { start: dash.unwrap_or(value.start), end: value.end }
    }

    pub fn merge_entry(&self, value: &Range<usize>) -> Member {
        Member { start: self.at(0..value.start).rfind("<<").unwrap_or(value.start), end: value.end }
    }

    /// For a document that has no value yet.
    pub fn append(&self, value: &Value) -> Splice {
        let line_break = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
        self.splice(self.text.len()..self.text.len(), &format!("{line_break}{}", self.layout.write(value)))
    }

    pub fn replace(&self, holder: Holder, old: &Range<usize>, new: &Value) -> Vec<Splice> {
        let written = self.bare(old);
        let is_one_line = !written.is_empty() && !written.contains('\n');
        let inner = old.end - written.len()..old.end;
        let (start, column, is_item) = match (holder, in_same_quotes(written, new)) {
            (_, Some(text)) if !self.is_json => return vec![self.splice(inner, &text)],
            (Holder::Block { start, column, is_item }, _) => (start, column, is_item),
            (Holder::Document, _) if !self.is_json => {
                return vec![self.splice(old.clone(), self.layout.write(new).trim_end())];
            }
            _ => return vec![self.splice(inner, &self.flow(new, self.is_json, old.start))],
        };
        let (wrapped, prefix) = if is_item { (json!([new]), "-") } else { (json!({"k": new}), "k:") };
        let text = self.layout.write(&wrapped);
        let (head, below) =
            text.strip_prefix(prefix).unwrap_or_default().split_once('\n').unwrap_or_default();
        if below.is_empty() && is_one_line && !self.at(start..old.start).contains('\n') {
            return vec![self.splice(inner, head.trim_start())];
        }
        // A block of text keeps its indentation, so that its other lines stay as they are.
        let own = written.lines().skip(1).find(|line| !line.trim().is_empty()).map(indentation);
        let own = own.filter(|_| written.starts_with(['|', '>']) && new.is_string());
        let below = indented(below, own.map_or(column, |own| own.saturating_sub(2)));
        let (first_end, last_end) = (self.line_end(start), self.line_end(old.end.max(start)));
        // What follows the old value on its first line is a comment.
        let replaced =
            if old.start > first_end { start..start } else { start..old.end.clamp(start, first_end) };
        vec![self.splice(replaced, head), self.splice(first_end..last_end, &below)]
    }

    /// Adds an entry, or with no `key` an item, before the member at `index`.
    pub fn insert(
        &self,
        members: &[Member],
        index: usize,
        key: Option<&str>,
        value: &Value,
        is_flow: bool,
    ) -> Option<Vec<Splice>> {
        let (neighbour, is_first) = (members.get(index.saturating_sub(1))?, index == 0);
        let (start, end, column) = (neighbour.start, neighbour.end, self.column(neighbour.start));
        if is_flow {
            let is_quoted = self.is_json || self.at(start..end).starts_with('"');
            let key = key.map(|key| self.flow(&key.into(), is_quoted, start) + ": ").unwrap_or_default();
            let text = key + &self.flow(value, is_quoted, start);
            let gap = if self.starts_line(start) {
                format!("\n{}", self.at(self.line_start(start)..start))
            } else {
                " ".to_owned()
            };
            return Some(vec![match is_first {
                true => self.splice(start..start, &format!("{text},{gap}")),
                false => self.splice(end..end, &format!(",{gap}{text}")),
            }]);
        }
        let lines = indented(
            &self.layout.write(&key.map_or_else(|| json!([value]), |key| json!({key: value}))),
            column,
        );
        Some(vec![match is_first {
            true => self.splice(start..start, &format!("{}\n{:column$}", lines.trim_start(), "")),
            false => self.splice(self.line_end(end)..self.line_end(end), &lines),
        }])
    }

    /// There must be another member.
    pub fn remove(&self, members: &[Member], index: usize, is_flow: bool) -> Option<Vec<Splice>> {
        let Member { start, end } = *members.get(index)?;
        let range = match members.get(index + 1) {
            _ if !is_flow && self.starts_line(start) => {
                let rest = self.at(end..self.text.len());
                self.line_start(start)..rest.find('\n').map_or(self.text.len(), |it| end + it + 1)
            }
            Some(next) => start..next.start,
            None => members.get(index.checked_sub(1)?)?.end..end,
        };
        Some(vec![self.splice(range, "")])
    }

    /// In a block, each item takes the comment at its end along.
    pub fn swap(&self, one: &Member, other: &Member, is_flow: bool) -> Vec<Splice> {
        let [one, other] =
            [one, other].map(|it| it.start..if is_flow { it.end } else { self.line_end(it.end) });
        let with = |range: &Range<usize>, source: &Range<usize>| Splice {
            range: range.clone(),
            text: self.at(source.clone()).to_owned(),
        };
        vec![with(&one, &other), with(&other, &one)]
    }

    /// A value for a place in brackets, on the line of the offset `beside`.
    fn flow(&self, value: &Value, is_quoted: bool, beside: usize) -> String {
        let each = |parts: Vec<String>| parts.join(", ");
        let inner = |value: &Value| self.flow(value, is_quoted, beside);
        match value {
            _ if self.is_json && self.text.contains('\n') => {
                let line = self.at(self.line_start(beside)..beside);
                format!("{value:#}")
                    .replace('\n', &format!("\n{}", line.strip_suffix(line.trim_start()).unwrap_or_default()))
            }
            _ if self.is_json => value.to_string(),
            Value::String(text) if !is_quoted && is_plain(text) && !text.contains([',', ':']) => text.clone(),
            Value::String(text) => quoted(text),
            Value::Array(items) => format!("[{}]", each(items.iter().map(inner).collect())),
            Value::Object(entries) => {
                let entry = |(key, value): (&String, &Value)| {
                    format!("{}: {}", inner(&key.as_str().into()), inner(value))
                };
                format!("{{{}}}", each(entries.iter().map(entry).collect()))
            }
            scalar => scalar.to_string(),
        }
    }
}

fn in_same_quotes(written: &str, new: &Value) -> Option<String> {
    match (written.chars().next()?, new.as_str()?) {
        ('"', text) => Some(quoted(text)),
        ('\'', text) if !text.contains(needs_escape) => Some(format!("'{}'", text.replace('\'', "''"))),
        _ => None,
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Each line, with a line break before it.
fn indented(lines: &str, column: usize) -> String {
    lines
        .lines()
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("\n{:column$}{line}", "") })
        .collect()
}
