use std::time::Duration;

use jiff::Timestamp;
use tenure_core::history::{ChangedField, Entry, Scope, Source};
use tenure_core::{Namespaces, ObjectRef};

use crate::{Limits, Store, StoreReader};

const ALL: Scope<'static> = Scope { object: None, within: Namespaces::All, since: None, limit: usize::MAX };

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_700_000_000 + second).unwrap()
}

fn scaled(second: i64) -> Entry {
    let field = ChangedField {
        path: "spec.replicas".into(),
        before: Some(second.into()),
        after: Some((second + 1).into()),
        masked: false,
    };
    Entry {
        fields: vec![field],
        ..Entry::new(
            &ObjectRef::new("apps", "Deployment", "shop", "web"),
            at(second),
            Source::Store,
            "changed",
        )
    }
}

#[test]
fn the_oldest_entries_go_for_age_or_size_and_the_span_shrinks_with_them() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("history.db");
    let mut store = Store::open(&file, "prod").unwrap();
    store.write(|batch| batch.cover(at(0), true).and(batch.cover(at(5000), false))).unwrap();
    store.write(|batch| (0..5000).try_for_each(|second| batch.add(scaled(second)))).unwrap();
    let mut kept = |age, bytes| {
        assert!(
            !store
                .write(|batch| batch.prune(Limits { age: Duration::from_secs(age), bytes }, at(5000)))
                .unwrap()
        );
        let timeline = StoreReader::open(&file).unwrap().history(ALL, &|_| true).unwrap();
        let (oldest, from) = (timeline.entries[0].time, timeline.covers[0].from);
        assert!(
            from <= oldest
                && oldest.duration_since(from).as_secs() == 0
                && timeline.entries.last() == Some(&scaled(4999))
        );
        timeline.entries.len()
    };
    assert_eq!([kept(9000, u64::MAX), kept(4000, u64::MAX)], [5000, 4000]);
    assert!((500..2000).contains(&kept(4000, 300_000)));
}

#[test]
fn a_second_writer_another_context_and_another_file_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [file, other] = ["history.db", "other.db"].map(|name| folder.path().join(name));
    let refusal = |file, context| Store::open(file, context).err().unwrap().to_string();
    let first = Store::open(&file, "prod").unwrap();
    assert!(refusal(&file, "prod").ends_with("another `tenure serve` is writing to it"));
    drop(first);
    assert!(refusal(&file, "staging").ends_with("the context prod"));
    rusqlite::Connection::open(&file).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();
    assert!(refusal(&file, "prod").ends_with("upgrade Tenure"));
    rusqlite::Connection::open(&other).unwrap().execute_batch("CREATE TABLE theirs (a)").unwrap();
    assert!(refusal(&other, "prod").ends_with("not a store of `tenure serve`"));
}
