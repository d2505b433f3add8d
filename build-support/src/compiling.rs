//! Gets each program's verdict from each device, from earlier builds wherever it can.

use crate::clang::Clang;
use crate::drivers::Drivers;
use crate::out_dir::OutDir;
use crate::programs::tree_from_copies;
use crate::worker::{Device, Pool, Task};
use crate::{Precompile, cargo, installed_file};
use clbake_driver::vendor::{Failure, Output};
use clbake_driver::{EXTENSION, Entry, Header, Identity, Key, PLAIN, Store};
use clbake_source::{Hasher, LocalSizes, Severity};
use clbake_syntax::out_dir::record_name;
use clbake_syntax::{BuildRecord, DeviceOutcome, Verdict};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

/// The tag, in a file's name, of an entry that a build finished for this device.
fn entry_tag(device: &Identity, sizes: &LocalSizes) -> String {
    if device.vendor().finishes_local_sizes() {
        sizes.tag()
    } else {
        PLAIN.into()
    }
}

pub fn verdict_of_failure(failure: Failure) -> Verdict {
    match failure {
        Failure::Rejected(log) => Verdict::Rejected(log.errors()),
        Failure::Declined(cause) | Failure::Broke(cause) => Verdict::Failed(cause),
    }
}

pub struct Compiler<'a> {
    pub out: &'a OutDir,
    pub store: Option<Store>,
    /// The headers of the sound baked entries.
    pub baked: &'a BTreeMap<Key, Header>,
    pub scratch: PathBuf,
    pub limit: Duration,
    /// Made only if something has to run.
    pub pool: OnceCell<Result<Pool, String>>,
}

/// One combination of one program on one device.
struct Question<'a> {
    /// The place of `record` among the package's.
    program: usize,
    record: &'a BuildRecord,
    combination: usize,
    device: &'a Device,
    key: Key,
    tag: String,
}

/// A verdict, and the driver's warnings.
type Answer = (Verdict, Vec<String>);

/// By [`Question::file`] with no extension, since equal programs ask the same question.
type Answers = BTreeMap<String, Answer>;

impl Question<'_> {
    fn file(&self, extension: &str) -> String {
        format!("{}.{}.{extension}", self.key, self.tag)
    }
}

impl Compiler<'_> {
    fn pool(&self) -> Result<&Pool, String> {
        self.pool
            .get_or_init(|| Pool::new(self.scratch.clone(), self.limit))
            .as_ref()
            .map_err(String::clone)
    }

    /// Fills in the records' outcomes.
    pub fn ask(&self, records: &mut [BuildRecord], drivers: &Drivers) -> Result<(), String> {
        let list = format!("{}.devices", drivers.fingerprint);
        // A device can change with no outward sign. So an earlier list serves only while there is
        // nothing new to ask, when loading the drivers would be the whole cost of the build.
        if let Some(devices) = self.out.get::<Vec<Device>>(&list)
            && !self.has_new_program_without_device(records, &devices)
        {
            let questions = questions(records, &devices);
            let (answers, open) = self.recall_all(&questions)?;
            if open.is_empty() {
                let outcomes = outcomes(&questions, &answers);
                fill_in(records, outcomes, &answers);
                return Ok(());
            }
        }

        let devices = self.discover(drivers, &list)?;
        let questions = questions(records, &devices);
        let (mut answers, open) = self.recall_all(&questions)?;
        let (pool, out, store) = (self.pool()?, self.out, self.store.as_ref());
        let compiled = pool.map(&open, |question| compile(pool, out, store, question));
        for (question, answer) in open.iter().zip(compiled) {
            answers.insert(question.file(""), answer?);
        }
        let outcomes = outcomes(&questions, &answers);
        fill_in(records, outcomes, &answers);
        Ok(())
    }

    fn has_new_program_without_device(&self, records: &[BuildRecord], devices: &[Device]) -> bool {
        for record in records {
            let has_device = |combination: usize| {
                devices
                    .iter()
                    .any(|device| record.spec.wants(combination, &device.identity))
            };
            if (0..record.spec.combinations.len()).all(has_device) {
                continue;
            }
            let earlier = self
                .out
                .peek::<BuildRecord>(&record_name(record.spec.digest()));
            let is_known = earlier.is_some_and(|earlier| {
                earlier.mode == record.mode && earlier.analysis.digests == record.analysis.digests
            });
            if !is_known {
                return true;
            }
        }
        false
    }

    /// A crash or a time-out is never remembered, here or below: the next run tries again.
    fn discover(&self, drivers: &Drivers, list: &str) -> Result<Vec<Device>, String> {
        let discovery = self.pool()?.discover(drivers);
        for problem in &discovery.problems {
            cargo::warning(problem);
        }
        if discovery.problems.is_empty() {
            self.out.put(list, &discovery.devices)?;
        } else {
            self.out.remove(list);
        }
        Ok(discovery.devices)
    }

    /// The answers that are known, and each other question once.
    fn recall_all<'q>(
        &self,
        questions: &'q [Question<'q>],
    ) -> Result<(Answers, Vec<&'q Question<'q>>), String> {
        let (mut answers, mut open, mut seen) = (Answers::new(), Vec::new(), BTreeSet::new());
        for question in questions {
            if !seen.insert(question.file("")) {
                continue;
            }
            if let Some(answer) = self.recall(question)? {
                answers.insert(question.file(""), answer);
            } else {
                open.push(question);
            }
        }
        Ok((answers, open))
    }

    fn recall(&self, question: &Question<'_>) -> Result<Option<Answer>, String> {
        let is_sound = |name: &str| {
            Entry::open(&self.out.folder.join(name)).is_ok_and(|entry| entry.key == question.key)
        };
        match self.out.get::<Answer>(&question.file("verdict")) {
            Some((Verdict::Accepted(Some(name)), _)) if !is_sound(&name) => {}
            Some(answer) => {
                self.out.keep(&question.file(EXTENSION));
                return Ok(Some(answer));
            }
            None => {}
        }
        if self.baked.get(&question.key).is_some_and(|header| {
            header.is_finished_for(&question.record.analysis.local_sizes[question.combination])
        }) {
            return Ok(Some((Verdict::Accepted(None), Vec::new())));
        }
        let cached = self
            .store
            .as_ref()
            .and_then(|store| store.read(question.key, &question.tag).ok());
        cached
            .map(|entry| settle(self.out, question, Some(&entry), Vec::new()))
            .transpose()
    }

    /// Only a driver's verdict fails a build, so clang's is a warning.
    pub fn ask_clang(&self, records: &[BuildRecord]) -> Result<(), String> {
        let unasked = records.iter().flat_map(|record| {
            (record.spec.incomplete..record.outcomes.len())
                .map(move |combination| (record, combination))
        });
        let unasked: Vec<(&BuildRecord, usize)> = unasked
            .filter(|(record, combination)| record.outcomes[*combination].is_empty())
            .collect();
        let Some(clang) = (!unasked.is_empty()).then(Clang::on_path).flatten() else {
            return Ok(());
        };
        let installation = installed_file::fingerprint(&clang.executable);
        let name = |&(record, combination): &(&BuildRecord, usize)| {
            format!(
                "{}.clang",
                Hasher::new("clbake clang")
                    .value(&installation)
                    .value(&record.analysis.digests[combination])
                    .finish()
            )
        };
        let out = self.out;
        let open: Vec<(&BuildRecord, usize)> = unasked
            .iter()
            .copied()
            .filter(|item| out.get::<Vec<String>>(&name(item)).is_none())
            .collect();
        if !open.is_empty() {
            let pool = self.pool()?;
            let check = |item: &(&BuildRecord, usize)| {
                let task = Task::new(
                    item.0,
                    &tree_from_copies(&out.folder, &item.0.analysis)?,
                    item.1,
                );
                clang
                    .check(pool, &task)
                    .map_or(Ok(()), |errors| out.put(&name(item), &errors))
            };
            pool.map(&open, check)
                .into_iter()
                .collect::<Result<(), String>>()?;
        }
        let mut shown = BTreeSet::new();
        for item @ (record, combination) in &unasked {
            for error in out
                .get::<Vec<String>>(&name(item))
                .unwrap_or_default()
                .into_iter()
                .filter(|error| shown.insert(error.clone()))
            {
                cargo::warning(&format!(
                    "{error}\n  = note: {} was rejected by clang; there was no device to ask",
                    record.spec.describe(&record.name, *combination)
                ));
            }
        }
        Ok(())
    }
}

fn questions<'a>(records: &'a [BuildRecord], devices: &'a [Device]) -> Vec<Question<'a>> {
    let mut questions = Vec::new();
    for (program, record) in records.iter().enumerate() {
        for (combination, digest) in record.analysis.digests.iter().enumerate() {
            for device in devices {
                if !record.spec.wants(combination, &device.identity) {
                    continue;
                }
                let tag = if record.mode == Precompile::Check {
                    "check".into()
                } else {
                    entry_tag(&device.identity, &record.analysis.local_sizes[combination])
                };
                let key = device.identity.key(*digest);
                questions.push(Question {
                    program,
                    record,
                    combination,
                    device,
                    key,
                    tag,
                });
            }
        }
    }
    questions
}

/// Each with the places of its program and its combination.
fn outcomes(questions: &[Question<'_>], answers: &Answers) -> Vec<(usize, usize, DeviceOutcome)> {
    let mut outcomes = Vec::new();
    for question in questions {
        if let Some((verdict, _)) = answers.get(&question.file("")) {
            let outcome = DeviceOutcome {
                device: question.device.identity.to_string(),
                verdict: verdict.clone(),
            };
            outcomes.push((question.program, question.combination, outcome));
        }
    }
    outcomes
}

/// Also shows the drivers' warnings, each once.
fn fill_in(
    records: &mut [BuildRecord],
    outcomes: Vec<(usize, usize, DeviceOutcome)>,
    answers: &Answers,
) {
    let warnings: BTreeSet<&String> = answers
        .values()
        .flat_map(|(_, warnings)| warnings)
        .collect();
    for warning in warnings {
        cargo::warning(warning);
    }
    for (program, combination, outcome) in outcomes {
        records[program].outcomes[combination].push(outcome);
    }
}

fn compile(
    pool: &Pool,
    out: &OutDir,
    store: Option<&Store>,
    question: &Question<'_>,
) -> Result<Answer, String> {
    let Question {
        record,
        combination,
        device,
        ..
    } = *question;
    let task = Task::new(
        record,
        &tree_from_copies(&out.folder, &record.analysis)?,
        combination,
    );
    match pool.compile(&task, device, record.mode == Precompile::Check) {
        Ok(Output { bytes, log }) => {
            let entry = Entry::verify(bytes.into()).ok();
            if let Some(Err(miss)) = store
                .filter(|store| store.is_writable())
                .zip(entry.as_ref())
                .map(|(store, entry)| store.write(entry, &question.tag))
            {
                cargo::warning(&format!(
                    "`{}` is not stored in the cache: {miss}",
                    record.name
                ));
            }
            let warnings = log.diagnostics.iter().filter(|diagnostic| {
                diagnostic.severity == Severity::Warning && diagnostic.place.is_some()
            });
            settle(
                out,
                question,
                entry.as_ref(),
                warnings.map(ToString::to_string).collect(),
            )
        }
        Err(failure) => {
            let is_settled = !matches!(failure, Failure::Broke(_));
            let answer = (verdict_of_failure(failure), Vec::new());
            if is_settled {
                out.put(&question.file("verdict"), &answer)?;
            }
            Ok(answer)
        }
    }
}

fn settle(
    out: &OutDir,
    question: &Question<'_>,
    entry: Option<&Entry>,
    warnings: Vec<String>,
) -> Result<Answer, String> {
    let name = entry
        .map(|entry| {
            out.put_bytes(&question.file(EXTENSION), entry.bytes())
                .map(|()| question.file(EXTENSION))
        })
        .transpose()?;
    let answer = (Verdict::Accepted(name), warnings);
    out.put(&question.file("verdict"), &answer).map(|()| answer)
}
