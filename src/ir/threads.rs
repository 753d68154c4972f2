//! Sharing work among threads: those of the current rayon pool, with the `parallel` feature, and otherwise none.
//!
//! Work is measured in instructions, or in what takes about as long as one.

use std::ops::Range;

/// Less than this takes too little time to be worth waking a thread for.
const LEAST_SHARE: usize = 10_000;

/// How many threads to spread this much work over. Small work never touches the pool, which starts on first use.
pub(crate) fn count_for(work: usize) -> usize {
    match work / LEAST_SHARE {
        0 | 1 => 1,
        #[cfg(feature = "parallel")]
        shares => shares.min(rayon::current_num_threads()),
        #[cfg(not(feature = "parallel"))]
        _ => 1,
    }
}

/// Cuts items of these weights into at most `count` consecutive runs of about equal weight.
pub(crate) fn runs(weights: impl Iterator<Item = usize> + Clone, count: usize) -> Vec<Range<usize>> {
    let total: usize = weights.clone().sum();
    let (mut runs, mut before) = (Vec::<Range<usize>>::new(), 0);
    for (position, weight) in weights.enumerate() {
        // An item goes to the run that its middle falls in.
        let is_due = (before + weight / 2).saturating_mul(count) > total.saturating_mul(runs.len());
        match runs.last_mut() {
            Some(run) if !is_due => run.end += 1,
            _ => runs.push(position..position + 1),
        }
        before += weight;
    }
    runs
}

/// The result of `work` on each item, in order. Several items are worked on at once if there are threads.
pub(crate) fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    #[cfg(feature = "parallel")]
    if items.len() > 1 {
        use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
        return items.into_par_iter().with_max_len(1).map(&work).collect();
    }
    items.into_iter().map(work).collect()
}

/// Hands the result of `work` on each item to `take`, in order, while other threads already work on the next few.
///
/// So only a few results exist at a time. States are reused, and there are no more than there are threads.
pub(crate) fn stream<S: Send, T: Send, R: Send, E>(
    items: Vec<T>,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, T) -> R + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    #[cfg(feature = "parallel")]
    if items.len() > 1 && rayon::current_num_threads() > 1 {
        let idle = std::sync::Mutex::new(Vec::new());
        let states = || idle.lock().expect("nothing panics while it holds the lock");
        let work = |item| {
            let state = states().pop();
            let mut state = state.unwrap_or_else(&new_state);
            let result = work(&mut state, item);
            states().push(state);
            result
        };
        let (mut items, mut done) = (items.into_iter(), Vec::new());
        while items.len() > 0 || !done.is_empty() {
            let batch: Vec<T> = items.by_ref().take(8 * rayon::current_num_threads()).collect();
            let ready = std::mem::take(&mut done);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| done = map(batch, work));
                ready.into_iter().try_for_each(&mut take)
            })?;
        }
        return Ok(());
    }
    let mut state = new_state();
    items.into_iter().try_for_each(|item| take(work(&mut state, item)))
}
