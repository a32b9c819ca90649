//! The `Cancel` of the view that a run is given.

use std::time::Duration;

use transom::{Cancel, Outcome, Run};

use crate::{Project, printed};

#[test]
fn a_run_stops_when_its_views_cancel_fires() {
    let (mut project, cancel) = (Project::new(), Cancel::new());
    project.view = project.view.with_cancel(cancel.clone());
    let once_begun = move |_, _: &[u8]| {
        cancel.cancel();
        Ok(())
    };
    let report =
        project.run_with(Run::new().stream(once_begun), "print('begun', flush=True)\nwhile True: pass");
    assert_eq!(report.outcome, Outcome::Cancelled);
}

#[test]
fn a_run_ends_at_its_views_deadline_and_does_not_cancel_the_view() {
    let (mut project, cancel) = (Project::new(), Cancel::new());
    project.view = project.view.with_cancel(cancel.clone());
    project.prints("1", "1");
    assert_eq!(cancel.check(), Ok(()));
    project.view = project.view.with_cancel(cancel.with_timeout(Duration::from_millis(50)));
    assert_eq!(project.run("import time; time.sleep(20)").outcome, Outcome::TimedOut);
}

#[test]
fn a_repl_outlives_the_cancel_of_an_earlier_runs_view() {
    let (mut project, earlier) = (Project::new(), Cancel::new());
    project.view = project.view.with_cancel(earlier.clone());
    assert_eq!(printed(project.repl("outlives", "x = len(glob('*.py')); x")), "2");
    earlier.cancel();
    project.view = project.view.with_cancel(Cancel::new());
    assert_eq!(printed(project.repl("outlives", "x")), "2");
}
