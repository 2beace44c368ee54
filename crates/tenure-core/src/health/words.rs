//! What the words in a status mean. Controllers agree on a small vocabulary, in any case and with any separator.

/// The variants are ordered by which wins where a status has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    Fault,
    Paused,
    Busy,
    /// Something is not so, as in `NotReady`. That is a fault unless the controller is at work on it.
    Lacking,
    Good,
}

const FAULT: &str = "abort aborted backoff broken cancelled canceled conflict conflicted corrupt corrupted critical \
    declined degraded denied err error errored errors exceeded expired fail failed failing failure failures fatal \
    faulted forbidden inadmissible invalid killed lost misconfigured noncompliant offline red refused rejected stalled \
    stuck timedout timeout unable unauthorized unhealthy unreachable unrecoverable unschedulable unsupported";
const PAUSED: &str = "hibernated hibernation pause paused suspend suspended stopped";
const BUSY: &str = "applying awaiting bootstrapping building configuring creating deleting deploying draining \
    finalising finalizing initialising initializing inprogress installing issuing launching migrating ongoing pending \
    preparing processing progress progressing promoting provisioning queued rebalancing reconciling reconfiguring \
    recovering replacing resizing restarting restoring resuming retrying rolling scaling setting starting stopping \
    submitted suspending syncing terminating updating upgrading uploading validating verifying wait waiting yellow";
const LACKING: &str = "unavailable unready unresolved unsynced notready";
const GOOD: &str = "accepted active applied available bound complete completed compliant connected deployed done \
    enabled established exists finished green healthy installed ok online operational provisioned ready reconciled running \
    stable succeed succeeded success successful successfully synced synchronized valid";

/// The words of `CrashLoopBackOff`, `IN_PROGRESS` or `Setting up primary`, in lower case.
pub(super) fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut before) = (Vec::new(), String::new(), ' ');
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let starts_word = letter.is_uppercase()
            && (before.is_lowercase() || letters.peek().is_some_and(|next| next.is_lowercase()));
        if starts_word || !letter.is_alphabetic() {
            words.push(std::mem::take(&mut word));
        }
        word.extend(letter.to_lowercase().filter(|it| it.is_alphabetic()));
        before = letter;
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// `None` if no word is known. `NotReady` lacks something, while `NoErrors` and `NotPaused` say nothing.
pub(super) fn meaning(text: &str) -> Option<Meaning> {
    use Meaning::*;
    let (mut is_negated, mut is_partial, mut found) = (false, false, Vec::new());
    for word in split(text) {
        let lists = [(Fault, FAULT), (Paused, PAUSED), (Busy, BUSY), (Lacking, LACKING), (Good, GOOD)];
        match lists.iter().find(|(_, list)| is_among(&word, list)).map(|it| it.0) {
            None if word == "partially" => is_partial = true,
            None => is_negated |= is_among(&word, "no non not without"),
            Some(Good) if is_partial => found.push(Lacking),
            Some(meaning) if !is_negated => found.push(meaning),
            Some(Good) => found.push(Lacking),
            Some(_) => {}
        }
    }
    found.into_iter().min()
}
