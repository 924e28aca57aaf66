//! Reading many files at once.

use std::sync::mpsc;
use std::thread;

use parking_lot::Mutex;

/// Beyond this, the one thread that takes the results is the limit.
const MAX_READERS: usize = 4;

/// Does the `work` for each job on other threads, last job first, and gives the results to `take` on this one.
pub fn in_parallel<Job: Send, Done: Send, Error>(
    jobs: Vec<Job>,
    work: impl Fn(Job) -> Done + Sync,
    take: impl FnMut(Done) -> Result<(), Error>,
) -> Result<(), Error> {
    if jobs.len() < 2 {
        return jobs.into_iter().map(work).try_for_each(take);
    }
    let readers = thread::available_parallelism().map_or(1, usize::from).min(MAX_READERS).min(jobs.len());
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().pop();
    let (results, done) = mpsc::sync_channel(4 * readers);
    thread::scope(|scope| {
        for results in vec![results; readers] {
            let (next, work) = (&next, &work);
            scope.spawn(move || std::iter::from_fn(next).try_for_each(|job| results.send(work(job)).ok()));
        }
        done.into_iter().try_for_each(take)
    })
}
