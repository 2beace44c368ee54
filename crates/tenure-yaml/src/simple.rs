//! Reads the plain YAML that most manifests are, several times faster than the full parser.
//!
//! It knows block mappings and lists, `|` blocks, and scalars and brackets that stay on one line. At anything else it
//! gives up, and the full parser decides. So it never reports an error. The fuzz target `yaml` checks that the two
//! agree.

use serde_json::{Map, Value};

use crate::document::ITEMS;
use crate::scalar::Scalar;
use crate::{Parsed, limits};

/// Both are well within the full parser's limits.
const DEEPEST: usize = 40;
const LONGEST_KEY: usize = 500;

pub(crate) fn parse(text: &str, first_line: usize) -> Option<Parsed> {
    let is_plain = |byte: u8| byte == b'\n' || (b' '..=b'~').contains(&byte);
    if text.len() > limits::VALUES || !text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
        return None;
    }
    let mut reader = Reader { text, at: 0, line_start: 0, indent: None };
    reader.find_content();
    let line = first_line + text[..reader.at].matches('\n').count();
    let value = reader.mapping(reader.indent?, 0)?;
    reader.indent.is_none().then_some(Parsed { value, line, may_repeat_keys: false })
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
    line_start: usize,
    /// The indentation of the next line that has content. `None` at the end of the text.
    indent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Block,
    Brackets,
}

impl<'t> Reader<'t> {
    fn mapping(&mut self, indent: usize, depth: usize) -> Option<Value> {
        let mut fields = Map::new();
        while self.indent == Some(indent) {
            // A top-level `items` must be split from the tree, which only the full parser does.
            let key = self.key(Within::Block).filter(|key| depth > 0 || key != ITEMS)?;
            let value = if matches!(self.peek(0), b'\n' | b'#') {
                self.below(indent, depth)?
            } else {
                self.inline(indent, depth)?
            };
            // Give up at a repeated key, because only the full parser records it.
            if fields.insert(key, value).is_some() {
                return None;
            }
        }
        (self.indent < Some(indent)).then_some(fields.into())
    }

    /// The value of a key that ends its line.
    fn below(&mut self, outer: usize, depth: usize) -> Option<Value> {
        self.end_line()?;
        match self.indent {
            _ if depth > DEEPEST => None,
            Some(indent) if indent >= outer && self.is_at_dash() => self.list(indent, depth + 1),
            Some(indent) if indent > outer => self.mapping(indent, depth + 1),
            _ => Some(Value::Null),
        }
    }

    fn list(&mut self, indent: usize, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while self.indent == Some(indent) && self.is_at_dash() {
            self.at += 1;
            self.skip_spaces();
            let start = self.at;
            let is_mapping = self.scalar_text(Within::Block).is_some() && self.peek(0) == b':';
            self.at = start;
            items.push(if is_mapping {
                let column = start - self.line_start;
                self.indent = Some(column);
                self.mapping(column, depth + 1)?
            } else {
                self.inline(indent, depth)?
            });
        }
        (self.indent <= Some(indent)).then_some(items.into())
    }

    /// A value that starts on the line of its key or dash.
    fn inline(&mut self, outer: usize, depth: usize) -> Option<Value> {
        if self.peek(0) == b'|' {
            return self.literal(outer);
        }
        let value = self.value(Within::Block, depth)?;
        self.end_line().map(|()| value)
    }

    fn value(&mut self, within: Within, depth: usize) -> Option<Value> {
        match self.peek(0) {
            b'[' | b'{' if depth > DEEPEST => None,
            b'[' => self.members(b']', |reader| reader.value(Within::Brackets, depth + 1)).map(Value::Array),
            b'{' => {
                let entry = |reader: &mut Self| {
                    Some((reader.key(Within::Brackets)?, reader.value(Within::Brackets, depth + 1)?))
                };
                let entries: Vec<_> = self.members(b'}', entry)?;
                let (written, fields) = (entries.len(), Map::from_iter(entries));
                (fields.len() == written).then_some(Value::Object(fields))
            }
            _ => self.scalar(within).filter(|scalar| !matches!(scalar, Scalar::Merge))?.into_value().ok(),
        }
    }

    fn members<T, All: Default + Extend<T>>(
        &mut self,
        end: u8,
        member: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<All> {
        let mut all = All::default();
        self.at += 1;
        self.skip_spaces();
        while self.peek(0) != end {
            all.extend([member(self)?]);
            self.skip_spaces();
            if self.peek(0) != end {
                self.take(b',')?;
                self.skip_spaces();
            }
        }
        self.take(end).map(|()| all)
    }

    fn literal(&mut self, outer: usize) -> Option<Value> {
        self.at += 1;
        let is_stripped = self.take(b'-').is_some();
        let lines = self.text[self.at..].strip_prefix('\n')?;
        let indent = Some(spaces_before(lines)).filter(|indent| *indent > outer)?;
        self.at += 1;
        let mut text = String::new();
        for line in lines.split_inclusive('\n') {
            match spaces_before(line) {
                _ if line == "\n" => text.push('\n'),
                // Whether a line of only spaces is part of the value depends on the lines around it.
                spaces if matches!(&line[spaces..], "" | "\n") => return None,
                spaces if spaces < indent => break,
                _ => text.push_str(&line[indent..]),
            }
            self.at += line.len();
        }
        text.truncate(text.trim_end_matches('\n').len());
        text.extend((!is_stripped).then_some('\n'));
        self.find_content();
        Some(text.into())
    }

    /// Reads a key, its colon and the spaces after the colon.
    fn key(&mut self, within: Within) -> Option<String> {
        let start = self.at;
        let key = self
            .scalar(within)
            .filter(|key| !matches!(key, Scalar::Merge) && self.at - start < LONGEST_KEY)?;
        self.take(b':').filter(|()| matches!(self.peek(0), b' ' | b'\n'))?;
        self.skip_spaces();
        key.into_key().ok()
    }

    fn scalar(&mut self, within: Within) -> Option<Scalar> {
        let is_bare = !matches!(self.peek(0), b'"' | b'\'');
        Scalar::resolve(self.scalar_text(within)?.to_owned(), None, is_bare).ok()
    }

    fn scalar_text(&mut self, within: Within) -> Option<&'t str> {
        let rest = &self.text[self.at..];
        match self.peek(0) {
            quote @ (b'"' | b'\'') => {
                let length =
                    rest[1..].bytes().position(|byte| byte == quote || byte == b'\n' || byte == b'\\')?;
                self.at += 1 + length;
                self.take(quote).map(|()| &rest[1..=length])
            }
            // These could start a list's item, or a line that ends the document.
            b'-' | b'.'
                if self.at == self.line_start
                    || !(self.peek(1).is_ascii_alphanumeric() || self.peek(1) == b'-') =>
            {
                None
            }
            first if first.is_ascii_alphanumeric() || b"-./_$~(+".contains(&first) => {
                let length = (1..).find(|offset| self.ends_bare_text(*offset, within))?;
                self.at += length;
                Some(rest[..length].trim_end_matches(' '))
            }
            _ => None,
        }
    }

    fn ends_bare_text(&self, offset: usize, within: Within) -> bool {
        match self.peek(offset) {
            b'\n' => true,
            b'#' => self.peek(offset - 1) == b' ',
            b':' if within == Within::Block => matches!(self.peek(offset + 1), b' ' | b'\n'),
            b':' => !(self.peek(offset + 1).is_ascii_alphanumeric() || self.peek(offset + 1) == b'/'),
            b',' | b'?' | b'[' | b']' | b'{' | b'}' => within == Within::Brackets,
            _ => false,
        }
    }

    /// Only spaces and a comment may be left on the line.
    fn end_line(&mut self) -> Option<()> {
        self.skip_spaces();
        let is_comment = self.peek(0) == b'#' && self.text[..self.at].ends_with(' ');
        (is_comment || self.peek(0) == b'\n').then(|| self.find_content())
    }

    /// Passes over blank lines and comments.
    fn find_content(&mut self) {
        loop {
            self.line_start = self.at;
            self.skip_spaces();
            match self.text.as_bytes().get(self.at) {
                None => return self.indent = None,
                Some(b'\n') => self.at += 1,
                Some(b'#') => {
                    self.at = self.text[self.at..].find('\n').map_or(self.text.len(), |end| self.at + end)
                }
                Some(_) => return self.indent = Some(self.at - self.line_start),
            }
        }
    }

    fn is_at_dash(&self) -> bool {
        self.peek(0) == b'-' && self.peek(1) == b' '
    }

    fn skip_spaces(&mut self) {
        self.at += spaces_before(&self.text[self.at..]);
    }

    fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek(0) == byte).then(|| self.at += 1)
    }

    /// The text ends as if with a line break.
    fn peek(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(self.at + offset).copied().unwrap_or(b'\n')
    }
}

fn spaces_before(text: &str) -> usize {
    text.bytes().take_while(|byte| *byte == b' ').count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const USUAL: &str = "# web\nkind: Pod\nspec:\n  containers:\n  - name: app  # first\n    args: [--listen, \":80\", /a]\n    \
                         env:\n      - {name: 'A', value: a:b}\n      - x\n    none:\n  text: |\n    one\n\n     two\n  on: 0o17\n";

    /// A character outside ASCII leaves the text to the full parser.
    fn by_full_parser(text: &str) -> Option<(serde_json::Value, usize)> {
        let parsed = crate::split(&format!("# é\n{text}")).first()?.parse().ok()?;
        Some((parsed.value, parsed.line - 1))
    }

    #[test]
    fn a_usual_manifest_is_read_as_the_full_parser_reads_it() {
        let parsed = super::parse(USUAL, 1).unwrap();
        assert_eq!(Some((parsed.value, parsed.line)), by_full_parser(USUAL));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn so_is_any_edit_of_it_that_is_read_at_all(at in 0..USUAL.len() - 3, cut in 0..3usize, put in "[ \n:#,'\"|a<.?&\\[\\]{}-]{0,3}") {
            let text = format!("{}{put}{}", &USUAL[..at], &USUAL[at + cut..]);
            if let Some(parsed) = super::parse(&text, 1) {
                prop_assert_eq!(Some((parsed.value, parsed.line)), by_full_parser(&text), "{}", text);
            }
        }
    }
}
