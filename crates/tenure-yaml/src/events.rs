//! The YAML parser, made to behave as kubectl's does. Both descend from libyaml, and differ on `\'`, `\/`
//! and a `?` between brackets.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{Chain, Read};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use libyaml_safer::{Encoding, EventData, MappingStyle, Mark, Parser, ScalarStyle, SequenceStyle};

use crate::scalar::Scalar;
use crate::{Cause, Document, Error, Position};

pub(crate) struct Event {
    pub at: Position,
    /// Offsets into the document's text. For a list or mapping, they cover only what opens it.
    pub bytes: Range<usize>,
    pub anchor: Option<String>,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Scalar(Scalar),
    Alias(String),
    List,
    Mapping,
    /// The end of a list, a mapping or the document.
    End,
}

/// The parser refuses `\'`, and only it knows whether those characters are inside double quotes. So the
/// backslash is swapped for the escape of a noncharacter, which is undone in each scalar.
const STAND_IN_ESCAPE: &str = r"\uFDD0";
const STAND_IN: char = '\u{FDD0}';
/// How many more bytes, and columns, the escape takes than the backslash that it replaces.
const STAND_IN_GROWTH: usize = STAND_IN_ESCAPE.len() - 1;

/// Where one stand-in is in the text that the parser reads.
struct StandIn {
    offset: usize,
    /// Counted from 0, as the parser does.
    line: usize,
}

fn find_stand_ins(text: &str) -> Vec<StandIn> {
    let (mut line, mut previous) = (0, 0);
    let place = |(offset, _)| {
        line += text[std::mem::replace(&mut previous, offset)..offset].matches('\n').count();
        StandIn { offset, line }
    };
    text.match_indices(STAND_IN_ESCAPE).map(place).collect()
}

/// Parses a document, calling `consume` with the first event of its content and the source of the later events.
pub(crate) fn read<T>(
    document: &Document<'_>,
    consume: impl FnOnce(&mut Events<'_>, Event) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut text = Cow::from(document.text.strip_prefix('\u{FEFF}').unwrap_or(document.text));
    let content = document.text.len() - text.len()..document.text.len();
    let has_stand_ins = text.contains(r"\'") && !text.contains(STAND_IN_ESCAPE) && !text.contains(STAND_IN);
    if has_stand_ins {
        text = text.replace(r"\'", &format!("{STAND_IN_ESCAPE}'")).into();
    }
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    // kubectl adds a line break to the last line, and a `|` block at the end of the file keeps it in its value.
    parser.set_input(text.as_bytes().chain(if text.ends_with('\n') { "" } else { "\n" }.as_bytes()));
    let first_line = document.start.line;
    let stand_ins = if has_stand_ins { find_stand_ins(&text) } else { Vec::new() };
    let mut events =
        Events { parser, text: &text, content, first_line, line: first_line, brackets: 0, stand_ins };
    let outcome = catch_quietly(|| {
        let root = events.next()?;
        let empty = matches!(root.kind, Kind::End);
        let content = consume(&mut events, root)?;
        if !empty {
            events.finish()?;
        }
        Ok(content)
    });
    outcome.unwrap_or_else(|| Err(Cause::Yaml("unreadable text at or after this line").at(events.line)))
}

pub(crate) struct Events<'a> {
    parser: Parser<Chain<&'a [u8], &'a [u8]>>,
    /// What the parser reads: the document without its byte order mark, and with stand-ins.
    text: &'a str,
    /// The part of the document's own text that `text` was made from.
    content: Range<usize>,
    first_line: usize,
    /// The line of the latest event.
    line: usize,
    /// How many `[` and `{` are open.
    brackets: usize,
    stand_ins: Vec<StandIn>,
}

impl Events<'_> {
    pub(crate) fn next(&mut self) -> Result<Event, Error> {
        let event = self.parser.parse().map_err(|error| self.explain(&error))?;
        let at = self.position(event.start_mark);
        self.line = at.line;
        let (start, mut end) = (event.start_mark.index as usize, event.end_mark.index as usize);
        let (anchor, kind) = match event.data {
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => return self.next(),
            EventData::Alias { anchor } => (None, Kind::Alias(anchor)),
            EventData::Scalar { anchor, tag, mut value, style, .. } => {
                self.check_scalar(&value, style, event.start_mark, event.end_mark)?;
                if matches!(style, ScalarStyle::Literal | ScalarStyle::Folded) {
                    let written = self.text.get(start..end.min(self.text.len())).unwrap_or_default();
                    end = start + block_scalar_length(written, &value);
                }
                if !self.stand_ins.is_empty() {
                    value = value.replace(STAND_IN, "").replace(STAND_IN_ESCAPE, r"\");
                }
                let scalar = Scalar::resolve(value, tag.as_deref(), style == ScalarStyle::Plain);
                (anchor, Kind::Scalar(scalar.map_err(|cause| cause.at(at.line))?))
            }
            EventData::SequenceStart { anchor, style, .. } => {
                self.brackets += usize::from(style == SequenceStyle::Flow);
                (anchor, Kind::List)
            }
            EventData::MappingStart { anchor, style, .. } => {
                self.brackets += usize::from(style == MappingStyle::Flow);
                (anchor, Kind::Mapping)
            }
            EventData::SequenceEnd | EventData::MappingEnd => {
                self.brackets = self.brackets.saturating_sub(1);
                (None, Kind::End)
            }
            EventData::DocumentEnd { .. } | EventData::StreamEnd => (None, Kind::End),
        };
        Ok(Event { at, bytes: self.offset_in_document(start)..self.offset_in_document(end), anchor, kind })
    }

    /// The next member of the list or mapping that is open.
    pub(crate) fn member(&mut self) -> Result<Option<Event>, Error> {
        self.next().map(|event| Some(event).filter(|event| !matches!(event.kind, Kind::End)))
    }

    /// Checks that nothing follows the content, since kubectl would silently drop it. After `...` the author means
    /// that. Otherwise it is an accident, which would hide objects from the comparison.
    fn finish(&mut self) -> Result<(), Error> {
        let end = self.parser.parse().map_err(|error| self.explain(&error))?;
        let unmarked = matches!(end.data, EventData::DocumentEnd { implicit: true });
        if unmarked && !self.parser.parse().is_ok_and(|next| next.data == EventData::StreamEnd) {
            return Err(Cause::TrailingContent.at(self.line_within_text(end.start_mark)));
        }
        Ok(())
    }

    /// Refuses scalars that this parser accepts and kubectl's does not. A file that cannot be applied must not pass as
    /// in sync.
    fn check_scalar(&self, value: &str, style: ScalarStyle, start: Mark, end: Mark) -> Result<(), Error> {
        let written = || self.text.get(start.index as usize..end.index as usize).unwrap_or_default();
        let problem = match style {
            ScalarStyle::Plain if self.brackets > 0 && value.contains('?') => {
                "text with `?` needs quotes inside `[]` or `{}`"
            }
            ScalarStyle::DoubleQuoted
                if value.contains('/') && written().split(r"\\").any(|part| part.contains(r"\/")) =>
            {
                r"`\/` is not an escape; write `/`"
            }
            _ => return Ok(()),
        };
        Err(Cause::Yaml(problem).at(self.line))
    }

    fn position(&self, mark: Mark) -> Position {
        let on_earlier_lines = self.stand_ins.partition_point(|it| it.line < mark.line as usize);
        let on_this_line = self.stand_ins_before(mark.index as usize).saturating_sub(on_earlier_lines);
        let column = (mark.column as usize).saturating_sub(on_this_line * STAND_IN_GROWTH);
        Position { line: self.first_line + mark.line as usize, column: column + 1 }
    }

    /// Undoes what [`read`] changed in the text: the byte order mark, the stand-ins and the added last line break.
    fn offset_in_document(&self, offset: usize) -> usize {
        let offset = offset.saturating_sub(self.stand_ins_before(offset) * STAND_IN_GROWTH);
        (self.content.start + offset).min(self.content.end)
    }

    fn stand_ins_before(&self, offset: usize) -> usize {
        self.stand_ins.partition_point(|it| it.offset < offset)
    }

    fn line_within_text(&self, mark: Mark) -> usize {
        self.position(mark).line.min(self.first_line + self.text.lines().count().saturating_sub(1))
    }

    fn explain(&self, error: &libyaml_safer::Error) -> Error {
        let problem = error.problem();
        let Some(mark) = error.problem_mark() else {
            // The parser does not say where a forbidden character is.
            let forbidden = |c: char| c.is_control() && !"\t\r\n\u{85}".contains(c);
            let index = self.text.lines().position(|line| line.contains(forbidden));
            return Cause::Yaml(problem).at(self.first_line + index.unwrap_or(0));
        };
        let line = self.line_within_text(mark);
        // A tab or a no-break space cannot be seen in an editor, and the parser's message names neither.
        if self.text.as_bytes().get(mark.index as usize) == Some(&b'\t') {
            return Cause::Yaml("a tab is not allowed here; use spaces").at(line);
        }
        if self.text.get(mark.index as usize..).is_some_and(|rest| rest.starts_with("```")) {
            return Cause::Yaml("this is a Markdown fence; remove its lines").at(line);
        }
        if problem.contains("not allowed in this context")
            && let Some(index) = self.text.lines().position(|line| line.contains(":\u{A0}"))
            && line.abs_diff(self.first_line + index) <= 1
        {
            return Cause::Yaml("a no-break space follows `:`; use a plain space")
                .at(self.first_line + index);
        }
        match (error.context(), error.context_mark().map(|mark| self.position(mark).line)) {
            (Some(context), Some(since)) if since < line => Cause::YamlSince { problem, context, since },
            _ => Cause::Yaml(problem),
        }
        .at(line)
    }
}

/// The length of a `|` or `>` scalar up to the end of the last line of its value. The parser also counts the blank
/// lines that follow, though they belong to the value only under `|+`, or if they are indented further than its text.
fn block_scalar_length(written: &str, value: &str) -> usize {
    const BLANK: [char; 4] = [' ', '\t', '\r', '\n'];
    let (text_end, value_text) = (written.trim_end_matches(BLANK).len(), value.trim_end_matches(BLANK));
    // The rest of the last line that has text, and then each blank line of the value.
    let lines = value[value_text.len()..].lines().count() + usize::from(value_text.is_empty());
    let kept: usize = written[text_end..].split_inclusive('\n').take(lines).map(str::len).sum();
    let scalar = &written[..text_end + kept];
    scalar.strip_suffix('\n').map_or(scalar, |line| line.strip_suffix('\r').unwrap_or(line)).len()
}

/// The parser panics on some broken input, such as `[!,`. That is the input's fault, so the panic is
/// neither printed nor passed on. Panics elsewhere still reach the hook that was set before.
fn catch_quietly<T>(work: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !QUIET.get() {
                previous(panic);
            }
        }));
    });
    QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    QUIET.set(false);
    outcome.ok()
}
