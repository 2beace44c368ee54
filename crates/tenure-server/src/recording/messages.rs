//! The bodies of notifications, as JSON for a webhook or in Slack's format.

use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tenure_core::drift::Verdict;
use tenure_core::history::{Announcement, Event, MessageFormat};
use tenure_store::{Batch, Cause, Message};

use super::delivery::Receiver;

/// A larger burst becomes several messages.
const MOST_IN_WEBHOOK: usize = 500;
/// Slack takes 50 blocks of 3,000 characters, and escaping makes up to five of one. The rest is only counted.
const MOST_IN_SLACK: usize = 20;
const LONGEST_SLACK_TEXT: usize = 600;

pub(super) struct Sender<'s> {
    pub context: &'s str,
    pub source_flags: &'s [String],
    pub now: Timestamp,
}

impl Sender<'_> {
    pub fn enqueue(
        &self,
        batch: &Batch<'_>,
        announcements: &[Announcement],
        receivers: &[Receiver],
    ) -> Result<(), Cause> {
        announcements.iter().try_for_each(|it| batch.note_announced(it))?;
        for Receiver { route, format, .. } in receivers {
            let own = Vec::from_iter(announcements.iter().filter(|it| route.takes(&it.object)));
            let is_slack = *format == MessageFormat::Slack;
            for part in own.chunks(if is_slack { usize::MAX } else { MOST_IN_WEBHOOK }) {
                let body = if is_slack { self.slack(part) } else { self.webhook(part) }.to_string();
                let digest = Sha256::digest(format!("{} {} {body}", route.name, self.now));
                let id = format!(
                    "msg_{}",
                    String::from_iter(digest[..16].iter().map(|byte| format!("{byte:02x}")))
                );
                batch.enqueue(&Message {
                    id,
                    route: route.name.clone(),
                    body,
                    created: self.now,
                    attempts: 0,
                })?;
            }
        }
        Ok(())
    }

    fn command(&self, Announcement { event, object, path, verdict, .. }: &Announcement) -> Option<String> {
        let kind = format!("{}.{}", object.kind.to_lowercase(), object.group);
        let reference = format!("{}/{}", kind.trim_end_matches('.'), object.name);
        let mut words =
            vec!["tenure", if *verdict == Some(Verdict::Extra) { "fix" } else { "revert" }, &reference];
        words.extend(object.in_namespace().into_iter().flat_map(|namespace| ["-n", namespace]));
        words.extend(["--path", path].into_iter().filter(|_| !path.is_empty()));
        words.extend(self.source_flags.iter().map(String::as_str));
        shlex::try_join(words).ok().filter(|_| *event == Event::Opened)
    }

    fn webhook(&self, announcements: &[&Announcement]) -> Value {
        let finding = |it: &&Announcement| {
            let mut finding = json!(it);
            self.command(it).into_iter().for_each(|command| finding["command"] = command.into());
            finding
        };
        let findings = Vec::from_iter(announcements.iter().map(finding));
        json!({"type": "tenure.findings", "timestamp": self.now, "data": {"context": self.context, "findings": findings}})
    }

    fn slack(&self, announcements: &[&Announcement]) -> Value {
        let count = |event| announcements.iter().filter(|it| it.event == event).count();
        let counts = [(count(Event::Opened), "opened"), (count(Event::Closed), "closed")];
        let counts = Vec::from_iter(
            counts.iter().filter(|it| it.0 > 0).map(|(count, what)| format!("{count} {what}")),
        );
        let mut texts = vec![format!("Drift in {}: {}", self.context, counts.join(", "))];
        texts.extend(announcements.iter().take(MOST_IN_SLACK).map(|it| self.sentence(it)));
        texts.extend(
            announcements
                .len()
                .checked_sub(MOST_IN_SLACK)
                .filter(|rest| *rest > 0)
                .map(|rest| format!("and {rest} more")),
        );
        let texts = Vec::from_iter(texts.iter().map(|text| inert(text)));
        let blocks = texts.iter().map(
            |text| json!({"type": "section", "text": {"type": "plain_text", "text": text, "emoji": false}}),
        );
        json!({"text": texts.join("\n"), "blocks": Vec::from_iter(blocks), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
    }

    fn sentence(&self, it: &Announcement) -> String {
        let state = match (it.event, it.verdict) {
            (Event::Closed, None) => "is no longer declared",
            (Event::Closed, Some(_)) => "is no longer a finding",
            (Event::Opened, Some(Verdict::Missing)) => "is missing",
            (Event::Opened, Some(Verdict::Extra)) => "exists, but is no longer declared",
            (Event::Opened, _) => "has drifted",
        };
        let names =
            Vec::from_iter(it.by.iter().map(|writer| writer.user.as_deref().unwrap_or(&writer.manager)));
        let by =
            if names.is_empty() { String::new() } else { format!(", written by {}", names.join(" and ")) };
        let subject = format!("{} {}", it.object, it.path);
        let command = self.command(it).map(|command| format!("\n{command}")).unwrap_or_default();
        format!("{} {state}{by}, since {}{command}", subject.trim_end(), it.time.strftime("%F %T UTC"))
    }
}

/// Text in which Slack finds no mention and no link.
fn inert(text: &str) -> String {
    let mut shown = String::from_iter(text.chars().take(LONGEST_SLACK_TEXT - 1));
    shown.extend((shown.len() < text.len()).then_some('…'));
    let broken = shown.replace("://", ":\u{200b}//").replace('@', "@\u{200b}");
    broken.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
