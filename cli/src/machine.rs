//! This machine's devices, reached through workers as a build reaches them.

use crate::Result;
use crate::interrupt::Interrupt;
use crate::packages::Package;
use crate::shell::Shell;
use clbake_build::__private::{
    Compiler, Drivers, LiveDriver, OfflineCompiler, Plan, PlanResults, Pool, TargetList, discover,
    start_pool, time_limit,
};
use clbake_build::Error;
use clbake_coverage::{BuildRecord, Complaints, judge};
use clbake_data::Digest;
use tempfile::TempDir;

pub struct Machine {
    pub devices: Vec<LiveDriver>,
    /// Why some drivers gave no devices.
    pub problems: Vec<String>,
    pub pool: Pool,
    scratch: TempDir,
    interrupt: Interrupt,
}

impl Machine {
    /// Loads no driver.
    pub fn without_devices() -> Result<Self> {
        let interrupt = Interrupt::hold_back().map_err(Error::trying_to("handle signals"))?;
        let scratch = tempfile::tempdir().map_err(Error::trying_to("make a temporary folder"))?;
        let mut pool = start_pool(scratch.path().join("workers"), time_limit(None)?)?;
        pool.cancelled = interrupt.requested.clone();
        Ok(Self {
            devices: Vec::new(),
            problems: Vec::new(),
            pool,
            scratch,
            interrupt,
        })
    }

    pub fn discover(shell: &Shell) -> Result<Self> {
        let mut machine = Self::without_devices()?;
        let discovery = discover(&machine.pool, &Drivers::installed());
        machine.end_if_interrupted();
        for problem in &discovery.problems {
            shell.warning(problem);
        }
        machine.devices = discovery.devices;
        machine.problems = discovery.problems;
        Ok(machine)
    }

    pub fn offline_compilers(&self, shell: &Shell, targets: &TargetList) -> Vec<OfflineCompiler> {
        let selection = targets.select(&self.pool);
        self.end_if_interrupted();
        for warning in &selection.warnings {
            shell.warning(warning);
        }
        selection.compilers
    }

    /// Its devices, then `offline`.
    pub fn compilers<'a>(&'a self, offline: &'a [OfflineCompiler]) -> Vec<&'a dyn Compiler> {
        let mut all: Vec<&dyn Compiler> = Vec::new();
        all.extend(self.devices.iter().map(|device| device as &dyn Compiler));
        all.extend(offline.iter().map(|target| target as &dyn Compiler));
        all
    }

    /// An interrupt ends the process, once its workers have ended.
    pub fn run(&self, shell: &Shell, mut plan: Plan<'_>) -> Result<PlanResults> {
        let bar = shell.progress("Compiling", Some(plan.open_jobs()));
        let ran = plan.run(&self.pool, |compile_job| {
            bar.set_message(compile_job.record.name.clone());
            bar.inc(1);
        });
        self.end_if_interrupted();
        ran.map(|()| plan.into_results())
    }

    fn end_if_interrupted(&self) {
        self.interrupt
            .obey(|| drop(std::fs::remove_dir_all(&self.scratch)));
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.end_if_interrupted();
    }
}

/// Judges as a build does, and shows the result.
pub fn judge_all(
    shell: &Shell,
    package: &Package,
    records: &[BuildRecord],
    needs_compilers: bool,
    is_baked: impl Fn(Digest) -> bool,
) -> Complaints {
    let mut all = Complaints::default();
    for record in records {
        let locate = |message: &String| package.member_path.locate_in(&record.name, message);
        let Complaints {
            errors,
            warnings,
            unwanted,
        } = judge(record, needs_compilers, |index| {
            is_baked(record.analysis.digests[index])
        });
        for (message, _) in unwanted {
            shell.status("Skipped", &message);
        }
        all.errors.extend(errors.iter().map(locate));
        all.warnings.extend(warnings.iter().map(locate));
    }
    for warning in &all.warnings {
        shell.warning(warning);
    }
    for error in &all.errors {
        shell.error(error);
    }
    all
}
