//! Threads and pools do their work in turn.

use crate::Project;

#[test]
fn pools_give_their_results_and_errors() {
    let project = Project::new();
    for pool in ["ThreadPoolExecutor(4)", "ProcessPoolExecutor(max_workers=2)"] {
        let source = format!(
            "from concurrent.futures import *
with {pool} as pool:
    jobs = [pool.submit(divmod, 6, n) for n in (0, 4)]
    print(list(pool.map(len, glob('*.py'))), jobs[1].result(), len(list(as_completed(jobs))), jobs[0].exception())"
        );
        project.prints(&source, "[10, 15] (1, 2) 2 division by zero");
    }
    for import in ["from multiprocessing import Pool", "from multiprocessing.pool import ThreadPool as Pool"]
    {
        let source = format!(
            "{import}
with Pool(2) as pool:
    pool.apply_async(abs, (-1,), callback=print)
    print(pool.map(abs, [-2]), list(pool.imap_unordered(abs, [-3])), pool.starmap_async(pow, [(2, 2)]).get())"
        );
        project.prints(&source, "1\n[2] [3] [4]");
    }
    let gather = "import asyncio
async def main():
    return await asyncio.gather(*(asyncio.to_thread(len, read(path)) for path in glob('*.py')))
asyncio.run(main())";
    project.prints(gather, "[29, 66]");
}

#[test]
fn threads_run_when_they_are_waited_for_or_the_script_ends() {
    let project = Project::new();
    let workers = "import queue, threading
jobs, done = queue.Queue(), []
def work():
    while (job := jobs.get()) is not None:
        done.append(job * 2)
        jobs.task_done()
threads = [threading.Thread(target=work, daemon=True) for _ in range(3)]
for thread in threads: thread.start()
for n in range(3): jobs.put(n)\n";
    project.prints(&format!("{workers}jobs.join(); done"), "[0, 2, 4]");
    let stop = "for _ in threads: jobs.put(None)\nfor thread in threads: thread.join()\ndone";
    project.prints(&format!("{workers}{stop}"), "[0, 2, 4]");
    project.raises(&format!("{workers}jobs.join(); jobs.put(3)"), "OSError", "cannot go on");
    project.raises("import queue; queue.Queue().get()", "RuntimeError", "could end this wait");
    let named =
        "from threading import *; Thread(target=lambda: print(current_thread().name), name='late').start()";
    project.prints(named, "late");
}
