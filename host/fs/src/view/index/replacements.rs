//! New states for files, which were worked out from a snapshot while the tree went on changing.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use crate::view::tree::{FileState, Node, Summary};

/// By the address of the state that each replaces, which is held so that it stays unique.
pub(super) struct Replacements(HashMap<usize, (Arc<FileState>, FileState)>);

impl Replacements {
    pub(super) fn with_capacity(files: usize) -> Self {
        Self(HashMap::with_capacity(files))
    }

    pub(super) fn insert(&mut self, old: Arc<FileState>, new: FileState) {
        self.0.insert(Arc::as_ptr(&old).addr(), (old, new));
    }

    pub(super) fn new_states(&self) -> impl Iterator<Item = &FileState> {
        self.0.values().map(|(_, new)| new)
    }

    /// A file that changed in the meantime has another state by now, which it keeps.
    ///
    /// Each new state is allocated only here, as an old one is freed. It then takes that one's memory, which would
    /// otherwise stay as a hole among the tree's nodes.
    pub(super) fn apply(&mut self, root: &mut Arc<Node>, reaches: &dyn Fn(&Summary) -> bool) {
        Node::replace_files(root, reaches, &mut |old| {
            Some(Arc::new(self.0.remove(&Arc::as_ptr(old).addr())?.1))
        });
    }
}
