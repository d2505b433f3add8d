//! Takes the tests through every route on one device, in workers.

use super::driver_cache;
use super::entries::{self, NoEntry};
use super::report::DeviceReport;
use crate::Result;
use crate::shell::Shell;
use clbake_build::__private::{Compiler, LiveDriver, OfflineCompiler, Pool, isolate};
use clbake_build::Error;
use clbake_data::Digest;
use clbake_driver::{all_devices, describe_device};
use clbake_entry::Identity;
use clbake_oracle::{
    Comparison, Judge, OpenDevice, Route, Test, TestOutcome, Worker, WorkerCommand,
};
use std::path::Path;
use std::sync::atomic::Ordering;

/// Tells a worker which device is meant.
fn label(identity: &Identity) -> String {
    identity.key(Digest::new([0; 32])).to_string()
}

/// Runs inside a worker.
pub fn serve(device: &str, printed: &Path) -> Result<()> {
    let is_the_one =
        |id: &_| describe_device(*id).is_ok_and(|found| label(&found.identity) == device);
    let opened = match all_devices().into_iter().find(is_the_one) {
        Some(id) => OpenDevice::new(id.into()),
        None => Err("the device is gone".into()),
    };
    clbake_oracle::serve(opened, printed).map_err(|error| error.to_string().into())
}

pub fn examine(
    shell: &Shell,
    pool: &Pool,
    driver: &LiveDriver,
    tests: &[Test],
) -> Result<DeviceReport> {
    let mut report = DeviceReport::new(&driver.device);
    report.slow_start = driver_cache::problem(&driver.device);
    let offline = match entries::offline_compiler(pool, &driver.device) {
        Some(Ok(compiler)) => {
            report.offline_compiler = Some(compiler.name());
            Some(compiler)
        }
        Some(Err(cause)) => {
            report.offline_compiler = Some(format!("none ({cause})"));
            None
        }
        None => None,
    };
    pool.in_folder(|folder| {
        let mut command = WorkerCommand {
            arguments: vec![
                "doctor".into(),
                "--worker".into(),
                label(&driver.device.identity),
            ],
            variables: Vec::new(),
            timeout: pool.limit,
        };
        if let Some(library) = &driver.library {
            command.variables =
                isolate(library, folder).map_err(Error::on_file("write", folder))?;
        }
        // The cache is in a private folder, but a temporary one need not be where the runtime trusts it.
        command
            .variables
            .push(("CLBAKE_CACHE_SHARED".into(), "1".into()));
        command
            .variables
            .push(("CLBAKE_CACHE_SIZE".into(), String::new()));
        if let Err(error) = Worker::start(&command) {
            report.add_finding(&error.to_string());
            return Ok(report);
        }
        let bar = shell.progress("Running", Some(tests.len()));
        // Each share keeps one process for each route, and each of those a context.
        let shares: Vec<&[Test]> = tests
            .chunks(tests.len().div_ceil(pool.parallelism().min(4)))
            .collect();
        let judged = pool.map(&shares, |share| {
            let mut examiner = Examiner {
                pool,
                driver,
                offline: offline.as_ref(),
                judge: Judge::new(&command),
            };
            let mut verdicts = Vec::new();
            for test in share
                .iter()
                .take_while(|_| !pool.cancelled.load(Ordering::Relaxed))
            {
                bar.set_message(test.name.clone());
                verdicts.push(pool.in_folder(|folder| examiner.judge(test, folder)));
                bar.inc(1);
            }
            verdicts
        });
        for (test, verdict) in tests.iter().zip(judged.into_iter().flatten()) {
            match verdict {
                Ok((verdict, left_out)) => report.add(&test.name, verdict, &left_out),
                Err(error) => report.add_finding(&format!("{}: {error}", test.name)),
            }
        }
        Ok(report)
    })
}

struct Examiner<'a> {
    pool: &'a Pool,
    driver: &'a LiveDriver,
    offline: Option<&'a OfflineCompiler>,
    judge: Judge<'a>,
}

impl Examiner<'_> {
    /// Also says why each entry that was left out was.
    fn judge(
        &mut self,
        test: &Test,
        folder: &Path,
    ) -> clbake_oracle::Result<(Comparison, Vec<String>)> {
        let cache = folder.join("cache");
        let (precompiled, offline) = (folder.join("precompiled"), folder.join("offline"));
        let mut routes = vec![Route::Storing(cache.clone()), Route::Stored(cache)];
        let mut compilers: Vec<(&dyn Compiler, _, _)> = Vec::new();
        compilers.push((
            self.driver,
            Route::Precompiled(precompiled.clone()),
            precompiled,
        ));
        if let Some(compiler) = self.offline {
            compilers.push((compiler, Route::Offline(offline.clone()), offline));
        }
        let (mut left_out, mut failed) = (Vec::new(), Vec::new());
        for (compiler, route, path) in compilers {
            match entries::make(self.pool, compiler, &self.driver.device, test) {
                Ok(entry) => clbake_entry::publish(&path, entry.bytes())?,
                Err(NoEntry::LeftOut(cause)) => {
                    left_out.push(format!("no {}: {cause}", route.name()))
                }
                Err(NoEntry::Failed(cause)) => {
                    failed.push((
                        route.name(),
                        TestOutcome::Findings(vec![format!("it was not made: {cause}")]),
                    ));
                    continue;
                }
            }
            routes.push(route);
        }
        let mut verdict = self.judge.judge(test, &routes)?;
        if let Comparison::Compared { routes, .. } = &mut verdict {
            routes.extend(failed);
        }
        Ok((verdict, left_out))
    }
}
