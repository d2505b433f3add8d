//! Gets each program's verdict from each compiler, and compiles only what is not known already.
//! The build script and the command differ only in their [`Memory`].

mod answer;
mod shared_results;
mod warnings;
mod wide_groups;

pub use answer::Answer;
pub use shared_results::build_folder_of;

use crate::compilers::{Compiler, Goal};
use crate::worker::{Pool, Task};
use clbake_driver::finishing::{Failure, Output};
use clbake_driver::{CacheSettings, vendor};
use clbake_entry::{Entry, Header, Key, Target, is_older_version};
use clbake_source::{Digest, LocalSizes, Tree};
use clbake_syntax::coverage::{Limits, id_of};
use clbake_syntax::{BuildRecord, CompilerOutcome, is_transient_failure};
use shared_results::SharedResults;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use warnings::Warnings;
use wide_groups::WideGroups;

/// With so many kernels, a driver that compiles them one by one takes some five seconds.
const MANY_KERNELS: usize = 24;

/// One combination of one program, for one compiler.
pub struct Question<'a> {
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

impl<'a> Question<'a> {
    fn new(
        (program, record): (usize, &'a BuildRecord),
        combination: usize,
        compiler: &'a dyn Compiler,
        goal: Goal,
        memory: &dyn Memory,
    ) -> Self {
        let mut question = Self {
            program,
            record,
            combination,
            compiler,
            goal,
            key: compiler.target().key(record.analysis.digests[combination]),
            sizes_to_finish: LocalSizes::default(),
            tag: String::new(),
        };
        if question.is_slow() && memory.only_checks_slow_ones() {
            question.goal = Goal::Verdict;
        }
        let goal = question.goal;
        // Entries of one tag must be equal, whichever build makes them.
        let is_free =
            question.tag_with(question.local_sizes()) == question.tag_with(&LocalSizes::default());
        if goal == Goal::Entry && (is_free || memory.wants_declared_sizes()) {
            question.sizes_to_finish = question.local_sizes().clone();
        }
        question.tag = question.tag_with(&question.sizes_to_finish);
        if goal == Goal::Verdict {
            question.tag.insert_str(0, "check-");
        }
        question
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
    fn put_to(&self, compiler: &'a dyn Compiler, memory: &dyn Memory) -> Self {
        Self::new(
            (self.program, self.record),
            self.combination,
            compiler,
            self.goal,
            memory,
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
pub trait Memory: Sync {
    fn tree(&self, question: &Question<'_>) -> Result<Tree, String>;

    fn recall(&self, question: &Question<'_>) -> Result<Option<Answer>, String>;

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
    fn keep_entry(&self, question: &Question<'_>, entry: &Entry) -> Result<Option<String>, String>;

    /// Keeps an answer that the compiler would give again. One that is not kept is asked anew.
    fn keep_answer(&self, _question: &Question<'_>, _answer: &Answer) -> Result<(), String> {
        Ok(())
    }
}

pub struct Plan<'a> {
    memory: &'a dyn Memory,
    questions: Vec<Question<'a>>,
    answers: BTreeMap<(Key, String), Answer>,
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
        memory: &'a dyn Memory,
    ) -> Result<Self, String> {
        Self::about(records, |_, _| true, compilers, goal, memory)
    }

    /// Asks `checker` about the combinations that are meant to compile, and that nobody has judged.
    pub fn for_unjudged(
        records: &'a [BuildRecord],
        checker: &'a dyn Compiler,
        memory: &'a dyn Memory,
    ) -> Result<Self, String> {
        Self::about(
            records,
            BuildRecord::is_unjudged,
            &[checker],
            Goal::Verdict,
            memory,
        )
    }

    fn about(
        records: &'a [BuildRecord],
        is_asked: impl Fn(&BuildRecord, usize) -> bool,
        compilers: &[&'a dyn Compiler],
        goal: Goal,
        memory: &'a dyn Memory,
    ) -> Result<Self, String> {
        let mut plan = Self {
            memory,
            questions: Vec::new(),
            answers: BTreeMap::new(),
            open: Vec::new(),
            has_stand_ins: false,
        };
        for (program, record) in records.iter().enumerate() {
            for combination in 0..record.analysis.digests.len() {
                for &compiler in compilers {
                    if is_asked(record, combination) && compiler.wants(&record.spec, combination) {
                        let question =
                            Question::new((program, record), combination, compiler, goal, memory);
                        plan.questions.push(question);
                    }
                }
            }
        }
        plan.recall()?;
        Ok(plan)
    }

    /// Answers what the memory can of the questions that are new, and opens the rest.
    fn recall(&mut self) -> Result<(), String> {
        self.recall_new()?;
        if self.open.is_empty() && !self.has_stand_ins {
            self.has_stand_ins = true;
            self.questions.extend(self.stand_ins());
            self.recall_new()?;
        }
        Ok(())
    }

    /// Those that are due, once every other question has its answer.
    fn stand_ins(&self) -> Vec<Question<'a>> {
        let verdict = |question: &Question<'_>| Some(&self.answers.get(&question.id())?.verdict);
        let mut due = Vec::new();
        for question in &self.questions {
            if !matches!(verdict(question), Some(Err(Failure::Rejected(_)))) {
                continue;
            }
            let accepts = |partner: &Target| {
                self.questions.iter().any(|other| {
                    (other.program, other.combination) == (question.program, question.combination)
                        && other.compiler.target() == partner
                        && matches!(verdict(other), Some(Ok(_)))
                })
            };
            let mut stand_ins = question.compiler.stand_ins().into_iter();
            if let Some((_, compiler)) = stand_ins.find(|(partner, _)| accepts(partner)) {
                due.push(question.put_to(compiler, self.memory));
            }
        }
        due
    }

    fn recall_new(&mut self) -> Result<(), String> {
        let mut seen = BTreeSet::new();
        for (index, question) in self.questions.iter().enumerate() {
            if self.answers.contains_key(&question.id()) || !seen.insert(question.id()) {
                continue;
            }
            if let Some(answer) = self.memory.recall(question)? {
                self.answers.insert(question.id(), answer);
            } else if let Some((answer, entry)) = shared_answer(self.memory, question) {
                let answer = keep(self.memory, question, answer, entry.as_ref())?;
                self.answers.insert(question.id(), answer);
            } else if let Some(help) = question.compiler.why_missing() {
                self.answers
                    .insert(question.id(), Err(Failure::NoCompiler(help.into())).into());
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

    pub(crate) fn questions_to_compile(&self) -> impl Iterator<Item = &Question<'a>> {
        self.open.iter().map(|index| &self.questions[*index])
    }

    /// Compiles what is open, and calls `on_answer` after each.
    pub fn run(
        &mut self,
        pool: &Pool,
        on_answer: impl Fn(&Question<'_>) + Sync,
    ) -> Result<(), String> {
        while !self.open.is_empty() {
            let open = std::mem::take(&mut self.open);
            let answers = pool.map(&open, |&index| {
                let answer = ask(pool, self.memory, &self.questions[index]);
                on_answer(&self.questions[index]);
                answer
            });
            for (index, answer) in open.into_iter().zip(answers) {
                self.answers.insert(self.questions[index].id(), answer?);
            }
            self.recall()?;
        }
        if let Some(question) = self.questions.first()
            && let Some(shared) = shared_results(self.memory, question)
        {
            shared.prune();
        }
        Ok(())
    }

    pub fn into_results(self) -> Results {
        let mut results = Results::default();
        let mut warnings = Warnings::default();
        let mut wide_groups = WideGroups::default();
        for question in &self.questions {
            let Some(answer) = self.answers.get(&question.id()) else {
                continue;
            };
            let identity = question.compiler.target().identity();
            let outcome = CompilerOutcome {
                compiler: question.compiler.name(),
                target: id_of(question.compiler.target()),
                platform: identity.map(|device| device.get("platform").into()),
                is_cpu: identity.is_some_and(|device| device.get("type") == "cpu"),
                verdict: answer.verdict.clone(),
                limits: Limits::new(
                    &answer.least_driver,
                    &answer.groups,
                    &question.record.analysis,
                    question.combination,
                ),
            };
            results
                .outcomes
                .push((question.program, question.combination, outcome));
            warnings.add(&question.compiler.name(), &answer.warnings);
            wide_groups.add(question, &answer.groups);
        }
        results.warnings = warnings.merged();
        results.warnings.extend(wide_groups.warnings(self.memory));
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

fn shared_results(memory: &dyn Memory, question: &Question<'_>) -> Option<SharedResults> {
    let (build_folder, cache) = memory.sharing()?;
    SharedResults::new(build_folder, &question.record.root, cache)
}

/// An entry with more code than was asked for serves too, and any entry is a verdict.
fn shared_answer(memory: &dyn Memory, question: &Question<'_>) -> Option<(Answer, Option<Entry>)> {
    let shared = shared_results(memory, question)?;
    if let Some(found) = shared.read(question.key, &question.tag) {
        return Some(found);
    }
    for sizes in [question.local_sizes(), &question.sizes_to_finish] {
        if let Some((answer, Some(entry))) = shared.read(question.key, &question.tag_with(sizes)) {
            return Some((answer, (question.goal == Goal::Entry).then_some(entry)));
        }
    }
    None
}

/// Gives a new answer to the memory, and returns it with the name that its entry got.
fn keep(
    memory: &dyn Memory,
    question: &Question<'_>,
    mut answer: Answer,
    entry: Option<&Entry>,
) -> Result<Answer, String> {
    if let Some(entry) = entry {
        answer.verdict = Ok(memory.keep_entry(question, entry)?);
    }
    memory.keep_answer(question, &answer)?;
    Ok(answer)
}

fn ask(pool: &Pool, memory: &dyn Memory, question: &Question<'_>) -> Result<Answer, String> {
    let mut task = Task::new(
        question.record,
        memory.tree(question)?,
        question.combination,
    );
    task.local_sizes.clone_from(&question.sizes_to_finish);
    let mut entry = None;
    let answer = match question.compiler.compile(pool, &task, question.goal) {
        Ok(Output { bytes, log }) => {
            let mut answer = Answer::from(Ok(None));
            if question.goal == Goal::Entry || !bytes.is_empty() {
                let verified = match Entry::verify(bytes.into()) {
                    Ok(verified) => verified,
                    Err(miss) => return Ok(Err(Failure::Broke(miss.to_string())).into()),
                };
                answer = Answer::of_entry(&verified.header);
                entry = (question.goal == Goal::Entry).then_some(verified);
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
    if let Some(shared) = shared_results(memory, question) {
        shared.write(question.key, &question.tag, &answer, entry.as_ref());
    }
    keep(memory, question, answer, entry.as_ref())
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
