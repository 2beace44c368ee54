//! Cuts a stream into documents. Like kubectl, it goes by lines and does not ask the YAML parser.

use serde_json::value::RawValue;

use crate::document::{Document, Form};
use crate::{Position, limits};

/// The documents of a stream, empty ones included. Splitting never fails: an error appears when its document is parsed.
pub fn split(text: &str) -> Vec<Document<'_>> {
    let mut stream =
        Stream { rest: text, at: Position { line: 1, column: 1 }, offset: 0, documents: Vec::new() };
    if text.trim_start().starts_with('{') {
        stream.take_json();
    }
    stream.take_yaml();
    stream.documents
}

struct Stream<'a> {
    rest: &'a str,
    at: Position,
    offset: usize,
    documents: Vec<Document<'a>>,
}

impl Stream<'_> {
    /// Takes consecutive JSON values. After two values kubectl treats the whole stream as JSON. Before that, text that
    /// is not JSON is left to be read as YAML.
    fn take_json(&mut self) {
        loop {
            let mut values = serde_json::Deserializer::from_str(self.rest).into_iter::<&RawValue>();
            match values.next() {
                Some(Ok(value)) => {
                    self.skip(values.byte_offset() - value.get().len());
                    self.take(value.get().len(), Form::Json);
                }
                Some(Err(_)) if self.documents.len() < 2 => return,
                Some(Err(_)) => return self.take(self.rest.len(), Form::Json),
                None => return self.skip(self.rest.len()),
            }
        }
    }

    fn take_yaml(&mut self) {
        let mut length = 0;
        for line in self.rest.split_inclusive('\n') {
            let Some(after) = line.strip_prefix("---").map(str::trim) else {
                length += line.len();
                continue;
            };
            self.take(std::mem::take(&mut length), Form::Yaml);
            if after.is_empty() || after.starts_with('#') {
                self.skip(line.len());
            } else {
                self.take(line.len(), Form::BadSeparator);
            }
        }
        self.take(length, Form::Yaml);
    }

    fn take(&mut self, length: usize, form: Form) {
        if length > 0 && self.documents.len() <= limits::DOCUMENTS {
            let form = if self.documents.len() == limits::DOCUMENTS { Form::OneTooMany } else { form };
            self.documents.push(Document {
                text: &self.rest[..length],
                start: self.at,
                offset: self.offset,
                form,
            });
        }
        self.skip(length);
    }

    fn skip(&mut self, length: usize) {
        let (skipped, rest) = self.rest.split_at(length);
        self.at = self.at.after(skipped);
        self.offset += length;
        self.rest = rest;
    }
}
