//! The build script's use of the planner. It loads no driver unless there is something new to ask.

mod changes;

use crate::build_output::BuildOutput;
use crate::cargo;
use crate::compilers::{ClangCheck, Compiler, Goal, LiveDriver, OfflineCompiler, discover};
use crate::drivers::Drivers;
use crate::error::Error;
use crate::planner::{Plan, PlanResults};
use crate::worker::Pool;
use crate::worker_main::start_pool;
use changes::LastBuild;
use clbake_coverage::BuildRecord;
use clbake_data::Failure;
use clbake_entry::Target;
use clbake_syntax::MemberPath;
use clbake_syntax::out_dir::record_name;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

pub struct Precompiler<'a> {
    pub destination: BuildOutput<'a>,
    pub goal: Goal,
    pub member_path: &'a MemberPath,
    pub scratch: PathBuf,
    pub limit: Duration,
    /// Made only if something has to run.
    pub pool: OnceCell<Result<Pool, Error>>,
}

impl Precompiler<'_> {
    pub fn pool(&self) -> Result<&Pool, Error> {
        let pool = self
            .pool
            .get_or_init(|| start_pool(self.scratch.clone(), self.limit));
        pool.as_ref().map_err(Error::clone)
    }

    fn warn(&self, about_a_kernel: &str) {
        cargo::warning(&self.member_path.locate(about_a_kernel));
    }

    fn finish(&self, mut plan: Plan<'_>) -> Result<PlanResults, Error> {
        if plan.open_jobs() > 0 {
            plan.run(self.pool()?, |_| {})?;
        }
        Ok(plan.into_results())
    }

    fn plan<'p>(
        &'p self,
        records: &'p [BuildRecord],
        devices: &'p [LiveDriver],
        offline: &'p [OfflineCompiler],
    ) -> Result<Plan<'p>, Error> {
        let mut compilers: Vec<&dyn Compiler> = Vec::new();
        compilers.extend(devices.iter().map(|device| device as &dyn Compiler));
        compilers.extend(offline.iter().map(|target| target as &dyn Compiler));
        Plan::new(records, &compilers, self.goal, &self.destination)
    }

    /// Fills in the records' outcomes, and shows the compilers' warnings.
    pub fn ask(
        &self,
        records: &mut [BuildRecord],
        drivers: Option<&Drivers>,
        offline: &[OfflineCompiler],
    ) -> Result<(), Error> {
        let mut devices = Vec::new();
        if let Some(drivers) = drivers {
            let list = format!("{}.devices", drivers.fingerprint);
            devices = match self.earlier_devices(records, &list)? {
                Some(devices) => devices,
                None => self.discover(drivers, &list)?,
            };
        }
        let plan = self.plan(records, &devices, offline)?;
        self.explain(&plan);
        let results = self.finish(plan)?;
        let mut targets: Vec<Target> = devices
            .iter()
            .map(|device| device.target().clone())
            .collect();
        targets.extend(offline.iter().map(|compiler| compiler.target().clone()));
        self.destination.out.put(changes::TARGETS, &targets)?;
        for warning in &results.warnings {
            self.warn(warning);
        }
        results.add_to(records);
        Ok(())
    }

    /// Cargo shows a build script's standard error under `-vv`.
    fn explain(&self, plan: &Plan<'_>) {
        if plan.open_jobs() == 0 {
            return;
        }
        let last = LastBuild::read(self.destination.out);
        for compile_job in plan.jobs_to_compile() {
            eprintln!("clbake: {}", last.explain(compile_job));
        }
    }

    /// A device can change with no outward sign. So an earlier list serves only while there is
    /// nothing new to ask, when loading the drivers would be the whole cost of the build.
    fn earlier_devices(
        &self,
        records: &[BuildRecord],
        list: &str,
    ) -> Result<Option<Vec<LiveDriver>>, Error> {
        let Some(devices) = self.destination.out.get::<Vec<LiveDriver>>(list) else {
            return Ok(None);
        };
        if records
            .iter()
            .any(|record| self.is_new_and_lacks_a_device(record, &devices))
        {
            return Ok(None);
        }
        if self.plan(records, &devices, &[])?.open_jobs() > 0 {
            return Ok(None);
        }
        Ok(Some(devices))
    }

    fn is_new_and_lacks_a_device(&self, record: &BuildRecord, devices: &[LiveDriver]) -> bool {
        let has_device = |combination: usize| {
            let wants = |sibling: usize| {
                devices
                    .iter()
                    .any(|device| device.wants(&record.spec, sibling))
            };
            record.spec.siblings(combination).into_iter().any(wants)
        };
        if (0..record.spec.combinations.len()).all(has_device) {
            return false;
        }
        match self
            .destination
            .out
            .peek::<BuildRecord>(&record_name(record.spec.digest()))
        {
            Some(earlier) => {
                earlier.mode != record.mode || earlier.analysis.digests != record.analysis.digests
            }
            None => true,
        }
    }

    /// A list is not kept if a driver crashed or timed out, so that the next run tries again.
    fn discover(&self, drivers: &Drivers, list: &str) -> Result<Vec<LiveDriver>, Error> {
        let discovery = discover(self.pool()?, drivers);
        for problem in &discovery.problems {
            cargo::warning(problem);
        }
        if discovery.problems.is_empty() {
            self.destination.out.put(list, &discovery.devices)?;
        } else {
            self.destination.out.remove(list);
        }
        Ok(discovery.devices)
    }

    /// Only the verdict of a compiler that makes code fails a build, so clang's is a warning.
    pub fn ask_clang(&self, records: &[BuildRecord]) -> Result<(), Error> {
        if records
            .iter()
            .all(|record| record.unjudged().next().is_none())
        {
            return Ok(());
        }
        let Some(clang) = ClangCheck::on_path() else {
            return Ok(());
        };
        let results = self.finish(Plan::for_unjudged(records, &clang, &self.destination)?)?;
        for warning in &results.warnings {
            self.warn(warning);
        }
        let mut shown = BTreeSet::new();
        for (program, combination, outcome) in results.outcomes {
            let Err(Failure::Rejected(log)) = outcome.verdict else {
                continue;
            };
            let BuildRecord { name, spec, .. } = &records[program];
            let program = spec.describe(name, combination);
            for error in log.errors() {
                if shown.insert(error.clone()) {
                    self.warn(&format!(
                        "{error}\n  = note: {program} was rejected by clang; there was no device to ask"
                    ));
                }
            }
        }
        Ok(())
    }
}
