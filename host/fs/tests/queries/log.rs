//! What the operator is warned of.

use std::sync::Mutex;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::saved::eventually;
use crate::support::{Tree, files_with, indexed};

/// The messages of every test, and of the threads that they start.
static MESSAGES: Mutex<Vec<(Level, String)>> = Mutex::new(Vec::new());

struct Recorder;

impl Subscriber for Recorder {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event()
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &Field, value: &dyn std::fmt::Debug| {
            MESSAGES.lock().unwrap().push((*event.metadata().level(), format!("{value:?}")));
        });
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn a_removed_root_is_warned_of_only_once_it_is_queried() {
    tracing::subscriber::set_global_default(Recorder).unwrap();
    let has_logged = |level| {
        let messages = MESSAGES.lock().unwrap();
        messages.iter().any(|(at, text)| *at == level && text.contains("short-lived cannot be opened"))
    };
    let tree = Tree::new(&[("short-lived/a", "kiwi")]);
    let workspace = indexed(tree.builder("short-lived"));
    std::fs::remove_dir_all(tree.join("short-lived")).unwrap();
    eventually("noticed", || has_logged(Level::DEBUG) || has_logged(Level::WARN));
    assert!(!has_logged(Level::WARN));
    let message = files_with(&workspace, "kiwi")["message"].to_string();
    assert!(message.contains("the workspace's root cannot be used") && !message.contains("short-lived"));
    assert!(has_logged(Level::WARN));
}
