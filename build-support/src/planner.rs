//! Gets each program's verdict from each compiler, and compiles only what is not known already.
//! The build script and the command differ only in their [`Destination`].

mod compile_result;
mod result_store;
mod warnings;
mod wide_groups;

pub use compile_result::CompileResult;
pub use result_store::{ResultStore, build_folder_of};

use crate::compilers::{Compiler, Goal};
use crate::error::Error;
use crate::worker::{Pool, Task};
use clbake_coverage::{BuildRecord, CompilerOutcome, is_transient_failure};
use clbake_coverage::{Limits, id_of};
use clbake_data::{Digest, LocalSizes};
use clbake_driver::finishing::{Failure, Output};
use clbake_driver::vendor;
use clbake_entry::{Entry, Header, Key, Target, is_older_version};
use clbake_source::Tree;
use std::collections::{BTreeMap, BTreeSet};
use warnings::Warnings;
use wide_groups::WideGroups;

/// With so many kernels, a driver that compiles them one by one takes some five seconds.
const MANY_KERNELS: usize = 24;

/// One combination of one program, for one compiler.
pub struct CompileJob<'a> {
    /// The place of `record` among the package's.
    pub program: usize,
    pub record: &'a BuildRecord,
    pub combination: usize,
    pub compiler: &'a dyn Compiler,
    pub goal: Goal,
    pub key: Key,
    /// The declared ones, or none where generic code will do.
    sizes_to_finish: LocalSizes,
    /// With the key, it names the result. Equal programs make the same job.
    pub tag: String,
}

impl<'a> CompileJob<'a> {
    fn new(
        (program, record): (usize, &'a BuildRecord),
        combination: usize,
        compiler: &'a dyn Compiler,
        goal: Goal,
        destination: &dyn Destination,
    ) -> Self {
        let mut job = Self {
            program,
            record,
            combination,
            compiler,
            goal,
            key: compiler.target().key(record.analysis.digests[combination]),
            sizes_to_finish: LocalSizes::default(),
            tag: String::new(),
        };
        if job.is_slow() && destination.only_checks_slow_ones() {
            job.goal = Goal::Verdict;
        }
        let goal = job.goal;
        // Entries of one tag must be equal, whichever build makes them.
        let is_free = job.tag_with(job.local_sizes()) == job.tag_with(&LocalSizes::default());
        if goal == Goal::Entry && (is_free || destination.wants_declared_sizes()) {
            job.sizes_to_finish = job.local_sizes().clone();
        }
        job.tag = job.tag_with(&job.sizes_to_finish);
        if goal == Goal::Verdict {
            job.tag.insert_str(0, "check-");
        }
        job
    }

    /// Whether an entry takes many times as long as a verdict.
    fn is_slow(&self) -> bool {
        let device = self.compiler.target().identity();
        self.goal == Goal::Entry
            && self.record.analysis.signatures.kernels.len() >= MANY_KERNELS
            && device.is_some_and(|device| vendor::of(device).quirks.reading_compiles)
    }

    fn tag_with(&self, sizes: &LocalSizes) -> String {
        self.compiler
            .tag(sizes, &self.record.spec.requires_of(self.combination))
    }

    /// The same, for another compiler.
    fn put_to(&self, compiler: &'a dyn Compiler, destination: &dyn Destination) -> Self {
        Self::new(
            (self.program, self.record),
            self.combination,
            compiler,
            self.goal,
            destination,
        )
    }

    pub fn digest(&self) -> Digest {
        self.record.analysis.digests[self.combination]
    }

    pub fn local_sizes(&self) -> &LocalSizes {
        &self.record.analysis.local_sizes[self.combination]
    }

    /// Whether an entry that was baked for its target will do. One that needs too new a driver does
    /// not, if this compiler's code reaches an older one.
    pub fn is_served_by(&self, baked: &Header) -> bool {
        let (least, asked) = (
            baked.reach.least_driver(),
            &self.record.requested.oldest_drivers,
        );
        let is_outdone = asked.unmet_by(&id_of(&baked.target), least).is_some()
            && self
                .compiler
                .least_driver()
                .is_some_and(|own| is_older_version(own, least));
        !is_outdone && !self.compiler.disowns(baked)
    }

    fn id(&self) -> (Key, String) {
        (self.key, self.tag.clone())
    }
}

/// Where a plan's sources come from, and what its entries are for.
pub trait Destination: Sync {
    fn tree(&self, job: &CompileJob<'_>) -> Result<Tree, Error>;

    fn store(&self) -> &ResultStore;

    /// The job's result, if the destination has all that it needs of it already.
    fn settled(&self, _job: &CompileJob<'_>) -> Result<Option<CompileResult>, Error> {
        Ok(None)
    }

    /// Whether new entries need specialised code for the declared local sizes.
    fn wants_declared_sizes(&self) -> bool {
        true
    }

    /// Whether a verdict will do where an entry would be slow to make.
    fn only_checks_slow_ones(&self) -> bool {
        false
    }

    /// Takes an entry. Returns its name in `OUT_DIR`, if it goes there.
    fn keep_entry(&self, _job: &CompileJob<'_>, _entry: &Entry) -> Result<Option<String>, Error> {
        Ok(None)
    }

    /// Takes a result that the compiler would give again.
    fn keep_result(&self, _job: &CompileJob<'_>, _result: &CompileResult) {}
}

pub struct Plan<'a> {
    destination: &'a dyn Destination,
    jobs: Vec<CompileJob<'a>>,
    results: BTreeMap<(Key, String), CompileResult>,
    /// The places of the jobs that have no result yet, each asked once.
    open: Vec<usize>,
    has_stand_ins: bool,
}

/// A finished plan's results, which no longer borrow the records.
#[derive(Default)]
pub struct PlanResults {
    /// Each with the places of its program and its combination.
    pub outcomes: Vec<(usize, usize, CompilerOutcome)>,
    pub warnings: BTreeSet<String>,
}

impl<'a> Plan<'a> {
    /// Asks every compiler about each combination that it wants.
    pub fn new(
        records: &'a [BuildRecord],
        compilers: &[&'a dyn Compiler],
        goal: Goal,
        destination: &'a dyn Destination,
    ) -> Result<Self, Error> {
        let is_asked =
            |record: &BuildRecord, combination| !record.analysis.stopped.contains(&combination);
        Self::about(records, is_asked, compilers, goal, destination)
    }

    /// Asks `checker` about the combinations that are meant to compile, and that nobody has judged.
    pub fn for_unjudged(
        records: &'a [BuildRecord],
        checker: &'a dyn Compiler,
        destination: &'a dyn Destination,
    ) -> Result<Self, Error> {
        Self::about(
            records,
            BuildRecord::is_unjudged,
            &[checker],
            Goal::Verdict,
            destination,
        )
    }

    fn about(
        records: &'a [BuildRecord],
        is_asked: impl Fn(&BuildRecord, usize) -> bool,
        compilers: &[&'a dyn Compiler],
        goal: Goal,
        destination: &'a dyn Destination,
    ) -> Result<Self, Error> {
        let mut plan = Self {
            destination,
            jobs: Vec::new(),
            results: BTreeMap::new(),
            open: Vec::new(),
            has_stand_ins: false,
        };
        for (program, record) in records.iter().enumerate() {
            for combination in 0..record.analysis.digests.len() {
                for &compiler in compilers {
                    if is_asked(record, combination) && compiler.wants(&record.spec, combination) {
                        let job = CompileJob::new(
                            (program, record),
                            combination,
                            compiler,
                            goal,
                            destination,
                        );
                        plan.jobs.push(job);
                    }
                }
            }
        }
        plan.recall()?;
        Ok(plan)
    }

    /// Takes the stored results of the jobs that are new, and opens the rest.
    fn recall(&mut self) -> Result<(), Error> {
        self.recall_new()?;
        if self.open.is_empty() && !self.has_stand_ins {
            self.has_stand_ins = true;
            self.jobs.extend(self.stand_ins());
            self.recall_new()?;
        }
        Ok(())
    }

    /// Those that are due, once every other job has its result.
    fn stand_ins(&self) -> Vec<CompileJob<'a>> {
        let verdict = |job: &CompileJob<'_>| Some(&self.results.get(&job.id())?.verdict);
        let mut due = Vec::new();
        for job in &self.jobs {
            if !matches!(verdict(job), Some(Err(Failure::Rejected(_)))) {
                continue;
            }
            let accepts = |partner: &Target| {
                self.jobs.iter().any(|other| {
                    (other.program, other.combination) == (job.program, job.combination)
                        && other.compiler.target() == partner
                        && matches!(verdict(other), Some(Ok(_)))
                })
            };
            let mut stand_ins = job.compiler.stand_ins().into_iter();
            if let Some((_, compiler)) = stand_ins.find(|(partner, _)| accepts(partner)) {
                due.push(job.put_to(compiler, self.destination));
            }
        }
        due
    }

    fn recall_new(&mut self) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        for (index, job) in self.jobs.iter().enumerate() {
            if self.results.contains_key(&job.id()) || !seen.insert(job.id()) {
                continue;
            }
            if let Some(result) = self.destination.settled(job)? {
                self.results.insert(job.id(), result);
            } else if let Some((result, entry)) = look_up(self.destination.store(), job) {
                let result = keep(self.destination, job, result, entry.as_ref())?;
                self.results.insert(job.id(), result);
            } else if let Some(help) = job.compiler.why_missing() {
                self.results
                    .insert(job.id(), Err(Failure::NoCompiler(help.into())).into());
            } else {
                self.open.push(index);
            }
        }
        Ok(())
    }

    /// How many compiles it takes.
    pub fn open_jobs(&self) -> usize {
        self.open.len()
    }

    pub(crate) fn jobs_to_compile(&self) -> impl Iterator<Item = &CompileJob<'a>> {
        self.open.iter().map(|index| &self.jobs[*index])
    }

    /// Compiles what is open, and calls `on_result` after each.
    pub fn run(
        &mut self,
        pool: &Pool,
        on_result: impl Fn(&CompileJob<'_>) + Sync,
    ) -> Result<(), Error> {
        while !self.open.is_empty() {
            let open = std::mem::take(&mut self.open);
            let results = pool.map(&open, |&index| {
                let result = ask(pool, self.destination, &self.jobs[index]);
                on_result(&self.jobs[index]);
                result
            });
            for (index, result) in open.into_iter().zip(results) {
                self.results.insert(self.jobs[index].id(), result?);
            }
            self.recall()?;
        }
        Ok(())
    }

    pub fn into_results(self) -> PlanResults {
        let mut finished = PlanResults::default();
        let mut warnings = Warnings::default();
        let mut wide_groups = WideGroups::default();
        let rivals_of = |job: &CompileJob<'_>| {
            (
                job.program,
                job.record.spec.rivals(job.combination).start,
                job.compiler.name(),
            )
        };
        let mut tuned_and_served = BTreeSet::new();
        for job in &self.jobs {
            let Some(result) = self.results.get(&job.id()) else {
                continue;
            };
            let identity = job.compiler.target().identity();
            let outcome = CompilerOutcome {
                compiler: job.compiler.name(),
                target: id_of(job.compiler.target()),
                platform: identity.map(|device| device.get("platform").into()),
                is_cpu: identity.is_some_and(|device| device.get("type") == "cpu"),
                verdict: result.verdict.clone(),
                limits: Limits::new(
                    &result.least_driver,
                    &result.groups,
                    &job.record.analysis,
                    job.combination,
                ),
            };
            if outcome.is_launchable() && !job.record.spec.tuned.is_empty() {
                tuned_and_served.insert(rivals_of(job));
            }
            finished
                .outcomes
                .push((job.program, job.combination, outcome));
            warnings.add(&job.compiler.name(), &result.warnings);
        }
        // A candidate that is too wide only drops out.
        for job in self
            .jobs
            .iter()
            .filter(|job| !tuned_and_served.contains(&rivals_of(job)))
        {
            if let Some(result) = self.results.get(&job.id()) {
                wide_groups.add(job, &result.groups);
            }
        }
        finished.warnings = warnings.merged();
        finished
            .warnings
            .extend(wide_groups.warnings(self.destination));
        finished
    }
}

impl PlanResults {
    pub fn add_to(self, records: &mut [BuildRecord]) {
        for (program, combination, outcome) in self.outcomes {
            records[program].outcomes[combination].push(outcome);
        }
    }
}

/// An entry with more code than was asked for serves too, and any entry is a verdict.
fn look_up(store: &ResultStore, job: &CompileJob<'_>) -> Option<(CompileResult, Option<Entry>)> {
    if let Some(result) = store.result(job.key, &job.tag)
        && (job.goal == Goal::Verdict || result.verdict.is_err())
    {
        return Some((result, None));
    }
    for sizes in [&job.sizes_to_finish, job.local_sizes()] {
        let tag = job.tag_with(sizes);
        if let Some(entry) = store.entry(job.key, &tag) {
            let result = store
                .result(job.key, &tag)
                .filter(|result| result.verdict.is_ok());
            let result = result.unwrap_or_else(|| CompileResult::of_entry(&entry.header));
            return Some((result, (job.goal == Goal::Entry).then_some(entry)));
        }
    }
    None
}

/// Gives a result to the destination, and returns it with the name that its entry got.
fn keep(
    destination: &dyn Destination,
    job: &CompileJob<'_>,
    mut result: CompileResult,
    entry: Option<&Entry>,
) -> Result<CompileResult, Error> {
    if let Some(entry) = entry {
        result.verdict = Ok(destination.keep_entry(job, entry)?);
    }
    destination.keep_result(job, &result);
    Ok(result)
}

fn ask(
    pool: &Pool,
    destination: &dyn Destination,
    job: &CompileJob<'_>,
) -> Result<CompileResult, Error> {
    let mut task = Task::new(job.record, destination.tree(job)?, job.combination);
    task.local_sizes.clone_from(&job.sizes_to_finish);
    let mut entry = None;
    let result = match job.compiler.compile(pool, &task, job.goal) {
        Ok(Output { bytes, log }) => {
            let mut result = CompileResult::from(Ok(None));
            if job.goal == Goal::Entry || !bytes.is_empty() {
                let verified = match Entry::verify(bytes.into()) {
                    Ok(verified) => verified,
                    Err(miss) => return Ok(Err(Failure::Broke(miss.to_string())).into()),
                };
                result = CompileResult::of_entry(&verified.header);
                entry = (job.goal == Goal::Entry).then_some(verified);
            }
            result.warnings = log.warnings();
            result
        }
        Err(failure) => match unless_transient(failure) {
            // Not kept, so that the next run tries again.
            failure @ (Failure::Broke(_) | Failure::Crashed(_)) => return Ok(Err(failure).into()),
            failure => Err(failure).into(),
        },
    };
    destination
        .store()
        .write(job.key, &job.tag, &result, entry.as_ref());
    keep(destination, job, result, entry.as_ref())
}

/// Some failures look like verdicts, and are about the machine.
fn unless_transient(failure: Failure) -> Failure {
    match failure {
        Failure::Rejected(log)
            if !log.has_error_with_place() && is_transient_failure(&log.text) =>
        {
            Failure::Broke(log.text.trim().into())
        }
        Failure::Declined(cause) | Failure::LeftOut(cause) if is_transient_failure(&cause) => {
            Failure::Broke(cause)
        }
        failure => failure,
    }
}
