//! Gets each program's verdict from each compiler, and compiles only what is not known already.
//! The build script and the command differ only in their [`ResultStore`].

mod compile_result;
mod shared_results;
mod warnings;
mod wide_groups;

pub use compile_result::CompileResult;
pub use shared_results::build_folder_of;

use crate::compilers::{Compiler, Goal};
use crate::error::Error;
use crate::worker::{Pool, Task};
use clbake_coverage::{BuildRecord, CompilerOutcome, is_transient_failure};
use clbake_coverage::{Limits, id_of};
use clbake_data::{Digest, LocalSizes};
use clbake_driver::finishing::{Failure, Output};
use clbake_driver::{CacheSettings, vendor};
use clbake_entry::{Entry, Header, Key, Target, is_older_version};
use clbake_source::Tree;
use shared_results::SharedResults;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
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
    /// With the key, it names the answer. Equal programs ask the same question.
    pub tag: String,
}

impl<'a> CompileJob<'a> {
    fn new(
        (program, record): (usize, &'a BuildRecord),
        combination: usize,
        compiler: &'a dyn Compiler,
        goal: Goal,
        result_store: &dyn ResultStore,
    ) -> Self {
        let mut compile_job = Self {
            program,
            record,
            combination,
            compiler,
            goal,
            key: compiler.target().key(record.analysis.digests[combination]),
            sizes_to_finish: LocalSizes::default(),
            tag: String::new(),
        };
        if compile_job.is_slow() && result_store.only_checks_slow_ones() {
            compile_job.goal = Goal::Verdict;
        }
        let goal = compile_job.goal;
        // Entries of one tag must be equal, whichever build makes them.
        let is_free = compile_job.tag_with(compile_job.local_sizes())
            == compile_job.tag_with(&LocalSizes::default());
        if goal == Goal::Entry && (is_free || result_store.wants_declared_sizes()) {
            compile_job.sizes_to_finish = compile_job.local_sizes().clone();
        }
        compile_job.tag = compile_job.tag_with(&compile_job.sizes_to_finish);
        if goal == Goal::Verdict {
            compile_job.tag.insert_str(0, "check-");
        }
        compile_job
    }

    /// Whether an entry takes many times as long as a verdict.
    pub(crate) fn is_slow(&self) -> bool {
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
    fn put_to(&self, compiler: &'a dyn Compiler, result_store: &dyn ResultStore) -> Self {
        Self::new(
            (self.program, self.record),
            self.combination,
            compiler,
            self.goal,
            result_store,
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

/// Where sources come from, and where answers and entries are kept.
pub trait ResultStore: Sync {
    fn tree(&self, compile_job: &CompileJob<'_>) -> Result<Tree, Error>;

    fn recall(&self, compile_job: &CompileJob<'_>) -> Result<Option<CompileResult>, Error>;

    /// Cargo's build folder, in which builds and commands leave their answers for each other.
    fn sharing(&self) -> Option<(&Path, &CacheSettings)>;

    /// Whether new entries need specialised code for the declared local sizes.
    fn wants_declared_sizes(&self) -> bool {
        true
    }

    /// Whether a verdict will do where an entry would be slow to make.
    fn only_checks_slow_ones(&self) -> bool {
        false
    }

    /// Keeps a new entry. Returns its name in `OUT_DIR`, if it goes there.
    fn keep_entry(
        &self,
        compile_job: &CompileJob<'_>,
        entry: &Entry,
    ) -> Result<Option<String>, Error>;

    /// Keeps an answer that the compiler would give again. One that is not kept is asked anew.
    fn keep_answer(
        &self,
        _question: &CompileJob<'_>,
        _answer: &CompileResult,
    ) -> Result<(), Error> {
        Ok(())
    }
}

pub struct Plan<'a> {
    result_store: &'a dyn ResultStore,
    compile_jobs: Vec<CompileJob<'a>>,
    answers: BTreeMap<(Key, String), CompileResult>,
    /// The places of the questions that have no answer yet, each asked once.
    open: Vec<usize>,
    has_stand_ins: bool,
}

/// A finished plan's results, which no longer borrow the records.
#[derive(Default)]
pub struct Results {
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
        result_store: &'a dyn ResultStore,
    ) -> Result<Self, Error> {
        Self::about(records, |_, _| true, compilers, goal, result_store)
    }

    /// Asks `checker` about the combinations that are meant to compile, and that nobody has judged.
    pub fn for_unjudged(
        records: &'a [BuildRecord],
        checker: &'a dyn Compiler,
        result_store: &'a dyn ResultStore,
    ) -> Result<Self, Error> {
        Self::about(
            records,
            BuildRecord::is_unjudged,
            &[checker],
            Goal::Verdict,
            result_store,
        )
    }

    fn about(
        records: &'a [BuildRecord],
        is_asked: impl Fn(&BuildRecord, usize) -> bool,
        compilers: &[&'a dyn Compiler],
        goal: Goal,
        result_store: &'a dyn ResultStore,
    ) -> Result<Self, Error> {
        let mut plan = Self {
            result_store,
            compile_jobs: Vec::new(),
            answers: BTreeMap::new(),
            open: Vec::new(),
            has_stand_ins: false,
        };
        for (program, record) in records.iter().enumerate() {
            for combination in 0..record.analysis.digests.len() {
                for &compiler in compilers {
                    if is_asked(record, combination) && compiler.wants(&record.spec, combination) {
                        let compile_job = CompileJob::new(
                            (program, record),
                            combination,
                            compiler,
                            goal,
                            result_store,
                        );
                        plan.compile_jobs.push(compile_job);
                    }
                }
            }
        }
        plan.recall()?;
        Ok(plan)
    }

    /// Answers what the memory can of the questions that are new, and opens the rest.
    fn recall(&mut self) -> Result<(), Error> {
        self.recall_new()?;
        if self.open.is_empty() && !self.has_stand_ins {
            self.has_stand_ins = true;
            self.compile_jobs.extend(self.stand_ins());
            self.recall_new()?;
        }
        Ok(())
    }

    /// Those that are due, once every other question has its answer.
    fn stand_ins(&self) -> Vec<CompileJob<'a>> {
        let verdict =
            |compile_job: &CompileJob<'_>| Some(&self.answers.get(&compile_job.id())?.verdict);
        let mut due = Vec::new();
        for compile_job in &self.compile_jobs {
            if !matches!(verdict(compile_job), Some(Err(Failure::Rejected(_)))) {
                continue;
            }
            let accepts = |partner: &Target| {
                self.compile_jobs.iter().any(|other| {
                    (other.program, other.combination)
                        == (compile_job.program, compile_job.combination)
                        && other.compiler.target() == partner
                        && matches!(verdict(other), Some(Ok(_)))
                })
            };
            let mut stand_ins = compile_job.compiler.stand_ins().into_iter();
            if let Some((_, compiler)) = stand_ins.find(|(partner, _)| accepts(partner)) {
                due.push(compile_job.put_to(compiler, self.result_store));
            }
        }
        due
    }

    fn recall_new(&mut self) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        for (index, compile_job) in self.compile_jobs.iter().enumerate() {
            if self.answers.contains_key(&compile_job.id()) || !seen.insert(compile_job.id()) {
                continue;
            }
            if let Some(answer) = self.result_store.recall(compile_job)? {
                self.answers.insert(compile_job.id(), answer);
            } else if let Some((answer, entry)) = shared_answer(self.result_store, compile_job) {
                let answer = keep(self.result_store, compile_job, answer, entry.as_ref())?;
                self.answers.insert(compile_job.id(), answer);
            } else if let Some(help) = compile_job.compiler.why_missing() {
                self.answers.insert(
                    compile_job.id(),
                    Err(Failure::NoCompiler(help.into())).into(),
                );
            } else {
                self.open.push(index);
            }
        }
        Ok(())
    }

    /// How many compiles it takes.
    pub fn open_questions(&self) -> usize {
        self.open.len()
    }

    pub(crate) fn questions_to_compile(&self) -> impl Iterator<Item = &CompileJob<'a>> {
        self.open.iter().map(|index| &self.compile_jobs[*index])
    }

    /// Compiles what is open, and calls `on_answer` after each.
    pub fn run(
        &mut self,
        pool: &Pool,
        on_answer: impl Fn(&CompileJob<'_>) + Sync,
    ) -> Result<(), Error> {
        while !self.open.is_empty() {
            let open = std::mem::take(&mut self.open);
            let answers = pool.map(&open, |&index| {
                let answer = ask(pool, self.result_store, &self.compile_jobs[index]);
                on_answer(&self.compile_jobs[index]);
                answer
            });
            for (index, answer) in open.into_iter().zip(answers) {
                self.answers.insert(self.compile_jobs[index].id(), answer?);
            }
            self.recall()?;
        }
        if let Some(compile_job) = self.compile_jobs.first()
            && let Some(shared) = shared_results(self.result_store, compile_job)
        {
            shared.prune();
        }
        Ok(())
    }

    pub fn into_results(self) -> Results {
        let mut results = Results::default();
        let mut warnings = Warnings::default();
        let mut wide_groups = WideGroups::default();
        for compile_job in &self.compile_jobs {
            let Some(answer) = self.answers.get(&compile_job.id()) else {
                continue;
            };
            let identity = compile_job.compiler.target().identity();
            let outcome = CompilerOutcome {
                compiler: compile_job.compiler.name(),
                target: id_of(compile_job.compiler.target()),
                platform: identity.map(|device| device.get("platform").into()),
                is_cpu: identity.is_some_and(|device| device.get("type") == "cpu"),
                verdict: answer.verdict.clone(),
                limits: Limits::new(
                    &answer.least_driver,
                    &answer.groups,
                    &compile_job.record.analysis,
                    compile_job.combination,
                ),
            };
            results
                .outcomes
                .push((compile_job.program, compile_job.combination, outcome));
            warnings.add(&compile_job.compiler.name(), &answer.warnings);
            wide_groups.add(compile_job, &answer.groups);
        }
        results.warnings = warnings.merged();
        results
            .warnings
            .extend(wide_groups.warnings(self.result_store));
        results
    }
}

impl Results {
    pub fn add_to(self, records: &mut [BuildRecord]) {
        for (program, combination, outcome) in self.outcomes {
            records[program].outcomes[combination].push(outcome);
        }
    }
}

fn shared_results(
    result_store: &dyn ResultStore,
    compile_job: &CompileJob<'_>,
) -> Option<SharedResults> {
    let (build_folder, cache) = result_store.sharing()?;
    SharedResults::new(build_folder, &compile_job.record.root, cache)
}

/// An entry with more code than was asked for serves too, and any entry is a verdict.
fn shared_answer(
    result_store: &dyn ResultStore,
    compile_job: &CompileJob<'_>,
) -> Option<(CompileResult, Option<Entry>)> {
    let shared = shared_results(result_store, compile_job)?;
    if let Some(found) = shared.read(compile_job.key, &compile_job.tag) {
        return Some(found);
    }
    for sizes in [compile_job.local_sizes(), &compile_job.sizes_to_finish] {
        if let Some((answer, Some(entry))) =
            shared.read(compile_job.key, &compile_job.tag_with(sizes))
        {
            return Some((answer, (compile_job.goal == Goal::Entry).then_some(entry)));
        }
    }
    None
}

/// Gives a new answer to the memory, and returns it with the name that its entry got.
fn keep(
    result_store: &dyn ResultStore,
    compile_job: &CompileJob<'_>,
    mut answer: CompileResult,
    entry: Option<&Entry>,
) -> Result<CompileResult, Error> {
    if let Some(entry) = entry {
        answer.verdict = Ok(result_store.keep_entry(compile_job, entry)?);
    }
    result_store.keep_answer(compile_job, &answer)?;
    Ok(answer)
}

fn ask(
    pool: &Pool,
    result_store: &dyn ResultStore,
    compile_job: &CompileJob<'_>,
) -> Result<CompileResult, Error> {
    let mut task = Task::new(
        compile_job.record,
        result_store.tree(compile_job)?,
        compile_job.combination,
    );
    task.local_sizes.clone_from(&compile_job.sizes_to_finish);
    let mut entry = None;
    let answer = match compile_job.compiler.compile(pool, &task, compile_job.goal) {
        Ok(Output { bytes, log }) => {
            let mut answer = CompileResult::from(Ok(None));
            if compile_job.goal == Goal::Entry || !bytes.is_empty() {
                let verified = match Entry::verify(bytes.into()) {
                    Ok(verified) => verified,
                    Err(miss) => return Ok(Err(Failure::Broke(miss.to_string())).into()),
                };
                answer = CompileResult::of_entry(&verified.header);
                entry = (compile_job.goal == Goal::Entry).then_some(verified);
            }
            answer.warnings = log.warnings();
            answer
        }
        Err(failure) => match unless_transient(failure) {
            // Not kept, so that the next run tries again.
            failure @ (Failure::Broke(_) | Failure::Crashed(_)) => return Ok(Err(failure).into()),
            failure => Err(failure).into(),
        },
    };
    if let Some(shared) = shared_results(result_store, compile_job) {
        shared.write(compile_job.key, &compile_job.tag, &answer, entry.as_ref());
    }
    keep(result_store, compile_job, answer, entry.as_ref())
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
