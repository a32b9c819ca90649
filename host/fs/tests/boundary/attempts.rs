//! What a query must not be able to write. `check.py` compiles this as a module of `query`, and each line
//! that ends in an error code must fail with that code.

use crate::view::{Children, Dir, File, Session, ViewReader};

fn name_the_layers() {
    use crate::view::checked_store::CheckedStore; // E0603
    use crate::view::config::ConfigFiles; // E0603
    use crate::view::index::Index; // E0603
    use crate::view::policy::Allowances; // E0603
    use crate::view::root_config::RootConfig; // E0603
    use crate::view::scope::FilePermit; // E0603
    use crate::view::store::Store; // E0603
    use crate::view::store::host::open; // E0603
    use crate::view::tree::Node; // E0603
}

fn reach_a_store(session: &Session, reader: &mut ViewReader, view: &crate::View) {
    let _ = &session.0; // E0616
    let _ = &reader.store; // E0616
    let _ = &view.workspace; // E0616
}

fn reach_the_indexs_text(file: &File, opened: &crate::view::OpenFile) {
    let _ = &file.known; // E0616
    let _ = &opened.known; // E0616
}

fn skip_the_check_for_a_private_key(file: &File, opened: &crate::view::OpenFile) {
    let _ = &opened.file; // E0616
    let _ = &file.permit; // E0616
    let _ = ViewReader::open_as; // E0624
}

fn reach_a_hidden_entry(
    reader: &mut ViewReader,
    dir: &Dir,
    children: &Children<'_>,
    child: &crate::view::Child<'_>,
) {
    let _ = &dir.node; // E0616
    let _ = &children.node; // E0616
    let _ = &children.range; // E0616
    let _ = &child.parent; // E0616
    let _ = reader.resolve_traced("a", crate::view::Resolve::ENTRY, None); // E0624
}

fn forge_a_permit(child: crate::view::Child<'_>, reader: &mut ViewReader) {
    let _ = child.entry; // E0616
    let _ = &child.denial; // E0616
    let _ = reader.way_to_root(true); // E0624
}
