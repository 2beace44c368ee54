//! An index of where each value in a JSON text begins and ends, built in one pass.
//!
//! With the index, values at any depth can be compared as text. Parsing them level by level with serde instead reads
//! the same bytes once for each level, which takes half of a mutation's time.

use std::borrow::Cow;
use std::collections::BTreeMap;

/// The index of one text, which must be valid JSON. Other text gives a useless outline, but does not panic.
pub(super) struct Outline<'a> {
    text: &'a str,
    /// Keys and values, in the order of the text.
    spans: Vec<Span>,
}

struct Span {
    start: usize,
    end: usize,
    /// The index of the first span that lies outside this one.
    next: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    outline: &'a Outline<'a>,
    index: usize,
}

pub(super) type Members<'a> = BTreeMap<Cow<'a, str>, Node<'a>>;

impl<'a> Outline<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let mut spans = Vec::<Span>::with_capacity((text.len() / 10).min(4096));
        let mut open = Vec::new();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match byte {
                b',' | b':' | b' ' | b'\n' | b'\r' | b'\t' => continue,
                b'}' | b']' => {
                    let next = spans.len();
                    if let Some(span) = open.pop().and_then(|index| spans.get_mut::<usize>(index)) {
                        (span.end, span.next) = (at, next);
                    }
                    continue;
                }
                b'{' | b'[' => open.push(spans.len()),
                b'"' => {
                    while let Some(&byte) = bytes.get(at) {
                        at += 1;
                        match byte {
                            b'"' => break,
                            b'\\' => at += 1,
                            _ => {}
                        }
                    }
                }
                _ => {
                    at += bytes[at..]
                        .iter()
                        .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
                        .count()
                }
            }
            spans.push(Span { start, end: at, next: spans.len() + 1 });
        }
        Self { text, spans }
    }

    pub fn root(&self) -> Node<'_> {
        Node { outline: self, index: 0 }
    }
}

impl<'a> Node<'a> {
    pub fn text(self) -> &'a str {
        self.span().and_then(|span| self.outline.text.get(span.start..span.end)).unwrap_or_default()
    }

    /// The items of a list.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.span().map_or(0, |span| span.next);
        let within = move |index| (index < end).then_some(Self { index, ..self });
        std::iter::successors(within(self.index + 1), move |child| within(child.span()?.next))
    }

    /// The keys and values of a JSON object. Empty for any other value.
    pub fn members(self) -> Members<'a> {
        let mut children = self.children().take_while(|_| self.text().starts_with('{'));
        std::iter::from_fn(|| Some((children.next()?.key()?, children.next()?))).collect()
    }

    fn key(self) -> Option<Cow<'a, str>> {
        let text = self.text();
        // Go and serde escape different characters.
        if text.contains('\\') {
            serde_json::from_str(text).ok()
        } else {
            text.get(1..text.len().checked_sub(1)?).map(Cow::from)
        }
    }

    fn span(self) -> Option<&'a Span> {
        self.outline.spans.get(self.index)
    }
}
