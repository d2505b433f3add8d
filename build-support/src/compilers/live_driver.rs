//! A device of this machine, with its driver as the compiler.

use super::interface::{Compiler, Goal};
use crate::drivers::Drivers;
use crate::worker::{Environment, Pool, Task, WorkerError, WorkerRequest};
use clbake_data::wire::Wire;
use clbake_data::{LocalSizes, checksum};
use clbake_driver::finishing::{Failure, Made, Output, Step, Want, Workers};
use clbake_driver::{
    DeviceInContext, DriverError, Questioned, all_devices, describe_device, vendor,
};
use clbake_entry::{Device, Header, Identity, Target};
use clbake_source::{Spliced, TypeCheck, summarise};
use clbake_syntax::Spec;
use std::path::Path;
use std::time::Duration;

const DISCOVERY_LIMIT: Duration = Duration::from_secs(30);

pub struct LiveDriver {
    pub device: Device,
    /// The driver's library, if ICD files name that.
    pub library: Option<String>,
    target: Target,
}

impl LiveDriver {
    fn new(device: Device, library: Option<String>) -> Self {
        let target = Target::Device(device.identity.clone());
        Self {
            device,
            library,
            target,
        }
    }
}

impl Wire for LiveDriver {
    fn put(&self, out: &mut Vec<u8>) {
        self.device.put(out);
        self.library.put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(Self::new(Wire::take(input)?, Wire::take(input)?))
    }
}

#[derive(Default)]
pub struct Discovery {
    /// Twins appear once.
    pub devices: Vec<LiveDriver>,
    pub problems: Vec<String>,
}

pub fn discover(pool: &Pool, drivers: &Drivers) -> Discovery {
    let mut libraries: Vec<Option<&str>> = drivers
        .libraries
        .iter()
        .map(|library| Some(&**library))
        .collect();
    if libraries.is_empty() {
        libraries.push(None);
    }
    let limit = pool.limit.min(DISCOVERY_LIMIT);
    let answers = pool.map(&libraries, |&library| {
        pool.in_folder(|cache| {
            let environment = Environment {
                library,
                cache,
                variables: &[],
            };
            pool.ask::<Vec<Device>>(&WorkerRequest::Discover, &environment, limit)
        })
    });
    let mut discovery = Discovery::default();
    for (library, answer) in libraries.into_iter().zip(answers) {
        if let Err(error) = &answer {
            let driver = library.unwrap_or("OpenCL");
            discovery
                .problems
                .push(format!("cannot list the devices of {driver}: {error}"));
        }
        for device in answer.unwrap_or_default() {
            if discovery
                .devices
                .iter()
                .all(|known| known.device.identity != device.identity)
            {
                discovery
                    .devices
                    .push(LiveDriver::new(device, library.map(String::from)));
            }
        }
    }
    discovery
}

impl Compiler for LiveDriver {
    fn target(&self) -> &Target {
        &self.target
    }

    fn tag(&self, sizes: &LocalSizes, _: &[String]) -> String {
        let finishing = vendor::of(&self.device.identity).finishing;
        let tag = finishing.tag(Made::ByBuild(sizes));
        match &self.device.installation {
            Some(installation) => format!("{tag}-{:08x}", checksum(installation.as_bytes())),
            None => tag,
        }
    }

    fn disowns(&self, header: &Header) -> bool {
        self.device
            .check_installation(header.installation.as_deref())
            .is_err()
    }

    fn wants(&self, spec: &Spec, combination: usize) -> bool {
        spec.wants(combination, &self.device.identity)
    }

    fn compile(&self, pool: &Pool, task: &Task, goal: Goal) -> Result<Output, Failure> {
        pool.in_folder(|cache| {
            let workers = SharingWorkers {
                pool,
                task,
                driver: self,
                cache,
            };
            match goal {
                Goal::Verdict => workers.run(Step::wanting(Want::Verdict)),
                Goal::Entry => vendor::of(&self.device.identity)
                    .finishing
                    .finish(&workers, &task.local_sizes),
            }
        })
    }
}

/// The workers of one task, which share a private driver cache.
struct SharingWorkers<'a> {
    pool: &'a Pool,
    task: &'a Task,
    driver: &'a LiveDriver,
    cache: &'a Path,
}

impl Workers for SharingWorkers<'_> {
    fn run(&self, step: Step) -> Result<Output, Failure> {
        let variables = step.variables.clone();
        let environment = Environment {
            library: self.driver.library.as_deref(),
            cache: self.cache,
            variables: &variables,
        };
        let identity = self.driver.device.identity.clone();
        let request = WorkerRequest::Compile(Box::new(self.task.clone()), identity, step);
        let answer: Option<_> =
            self.pool
                .ask_unless_hanging(&self.driver.name(), &request, &environment)?;
        answer.ok_or(WorkerError::DeviceGone)?
    }

    fn parallelism(&self) -> usize {
        self.pool.parallelism()
    }

    fn kernels(&self) -> usize {
        self.task.kernels
    }
}

/// Runs inside a worker.
pub fn list_devices() -> Vec<Device> {
    all_devices()
        .into_iter()
        .filter_map(|id| describe_device(id).ok())
        .collect()
}

/// Runs inside a worker. `None` if the device is gone.
pub fn compile_on_device(
    task: &Task,
    identity: &Identity,
    step: &Step,
) -> Option<Result<Output, Failure>> {
    let is_the_one = |id: &_| describe_device(*id).is_ok_and(|found| found.identity == *identity);
    let id = all_devices().into_iter().find(is_the_one)?;
    let handle = DeviceInContext::alone(id).map_err(broke);
    Some(handle.and_then(|handle| run_step(task, &handle, identity, step)))
}

fn broke(error: DriverError) -> Failure {
    Failure::Broke(error.to_string())
}

fn run_step(
    task: &Task,
    handle: &DeviceInContext,
    identity: &Identity,
    step: &Step,
) -> Result<Output, Failure> {
    let vendor = vendor::of(identity);
    // Compilers write the working folder into debug information. It is left only now, since the
    // driver may have been named by a relative path.
    let _ = std::env::set_current_dir("/");
    let mut source = Spliced::default();
    let (built, judgement) = if let Some(binary) = &step.binary {
        // SAFETY: another worker has just read it from this driver, and a crash here costs a warning.
        let built = unsafe { handle.build_binary(binary, &task.options) };
        (built.map_err(broke)?, None)
    } else {
        source = task.source()?;
        let check = TypeCheck::new(&source, &task.options, &task.requires);
        match check.compile(|text| handle.try_source(&vendor.quirks, text, &task.options)) {
            Ok(built) => built,
            Err(error) if error.rejects_source() => {
                return Err(Failure::Rejected(
                    source.map_log(&error.log, vendor.quirks.log_style),
                ));
            }
            Err(error) if error.rejects_options() => {
                return Err(Failure::Declined(format!(
                    "the driver refuses the options `{}`",
                    task.options.join(" ")
                )));
            }
            Err(error) => return Err(broke(error)),
        }
    };
    let mut log = source.map_log(&built.log(), vendor.quirks.log_style);
    if let Some(judgement) = &judgement {
        log.diagnostics
            .extend(judgement.verdict.warnings(&identity.to_string()));
    }
    let bytes = match step.want {
        Want::Verdict => Vec::new(),
        Want::Binary => built.into_binary().map_err(broke)?,
        Want::Entry => {
            let mut header = task.header(Target::Device(identity.clone()), &log);
            header.kernels = summarise(
                &Questioned {
                    built: &built,
                    quirks: &vendor.quirks,
                },
                Some(&source),
                &task.options,
                judgement.as_ref(),
            )
            .map_err(broke)?;
            header.types = judgement.map(|judgement| judgement.verdict);
            let binary = built.into_binary().map_err(broke)?;
            let entry = vendor.make_entry(task.digest, header, identity, binary);
            entry
                .map_err(|miss| Failure::Declined(miss.to_string()))?
                .bytes()
                .into()
        }
    };
    Ok(Output {
        bytes: bytes.into(),
        log,
    })
}
