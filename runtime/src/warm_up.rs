//! Fills the cache ahead of need.

use crate::builder::CombinationLoad;
use crate::{AsContext, Builder, CacheMode, Error, Program};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

/// How far [`warm_up`] has come, and what became of the combination that it has just finished.
#[derive(Debug)]
pub struct Progress<'a> {
    done: usize,
    total: usize,
    name: &'a str,
    outcome: &'a WarmUpResult,
}

impl Progress<'_> {
    /// How many combinations are finished, this one included.
    pub fn done(&self) -> usize {
        self.done
    }

    /// How many there are in all.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The program's name.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The program, unless it failed or was left out. Clone it to keep it.
    pub fn program(&self) -> Option<&Program> {
        match self.outcome {
            Ok(program) => program.as_ref(),
            Err(_) => None,
        }
    }

    /// Why it failed.
    pub fn error(&self) -> Option<&Error> {
        self.outcome.as_ref().err()
    }
}

/// `None` for a combination that is left out.
type WarmUpResult = Result<Option<Program>, Error>;

/// Loads each program in every declared combination of its defines, and stores what it had to
/// compile, however long that takes. It is for an installer or a splash screen, on a machine that
/// no embedded binary serves.
///
/// It takes recipes, a [`Bundle`](crate::Bundle), or builders for other settings. It uses several threads on drivers that
/// compile faster that way, and calls `progress` on this thread after each combination. One that
/// requires an extension is left out on devices that lack it. A failure stops nothing else, and
/// the error names all that failed.
///
/// ```no_run
/// # fn run(gpu: &clbake::Gpu, blur: clbake::Recipe, sharpen: clbake::Recipe) -> Result<(), clbake::Error> {
/// clbake::warm_up(gpu, [blur, sharpen], |progress| {
///     println!("{} of {}: {}", progress.done(), progress.total(), progress.name());
/// })?;
/// # Ok(()) }
/// ```
pub fn warm_up(
    context: &impl AsContext,
    programs: impl IntoIterator<Item = impl Into<Builder>>,
    mut progress: impl FnMut(&Progress<'_>),
) -> Result<(), Error> {
    let mut jobs = Vec::new();
    for program in programs {
        jobs.extend(storing_all(program.into())?.combination_loads(context)?);
    }
    let (total, mut done) = (jobs.len(), 0);
    let mut failure: Option<Error> = None;
    run_all(jobs, &mut |name, outcome| {
        done += 1;
        progress(&Progress {
            done,
            total,
            name,
            outcome: &outcome,
        });
        if let Err(error) = outcome {
            failure = Some(match failure.take() {
                Some(first) => first.reworded(|earlier| format!("{earlier}\n\n{error}")),
                None => error,
            });
        }
    });
    match failure {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

/// With the cache set to store whatever is compiled, unless it is to store nothing.
fn storing_all(builder: Builder) -> Result<Builder, Error> {
    let cache = builder
        .settings
        .cache
        .or_environment()
        .map_err(Error::input)?;
    Ok(match cache.mode {
        None | Some(CacheMode::On) => builder.cache(CacheMode::Always),
        _ => builder,
    })
}

/// Inline, so that only a program that warms up has its channel compiled.
#[inline]
fn run_all(jobs: Vec<CombinationLoad>, report: &mut dyn FnMut(&str, WarmUpResult)) {
    let mut requests = jobs.iter().flat_map(|job| &job.requests);
    let mut threads = 0;
    if requests.all(|request| request.quirks().compiles_in_parallel) {
        let processors = thread::available_parallelism().map_or(1, usize::from);
        threads = processors.min(jobs.len());
    }
    let waiting = Mutex::new(jobs.into_iter());
    let next = || {
        waiting
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()
    };

    thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        for _ in 0..threads {
            let sender = sender.clone();
            // A compiler recurses deeply. If no thread starts, the loop below does the work.
            let worker = thread::Builder::new().stack_size(8 << 20);
            let _ = worker.spawn_scoped(scope, move || {
                while let Some(job) = next() {
                    if sender.send(run(job)).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        for (name, outcome) in finished {
            report(&name, outcome);
        }
    });
    while let Some(job) = next() {
        let (name, outcome) = run(job);
        report(&name, outcome);
    }
}

fn run(job: CombinationLoad) -> (String, WarmUpResult) {
    if job.requests.is_empty() {
        return (job.builder.name, Ok(None));
    }
    let outcome = match job.builder.load_requests(job.requests.clone()) {
        Ok(program) => Ok(Some(program)),
        Err(error) if job.may_fail_with(&error) => Ok(None),
        Err(error) => Err(error),
    };
    (job.builder.name, outcome)
}
