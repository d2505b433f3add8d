//! The ways to get from a ready context to a workload's kernels.

use crate::workloads::{Kernels, Workload};
use crate::{Figures, Gpu, Result, floor, memory};
use clbake::opencl3::kernel::Kernel;
use clbake::opencl3::program::Program;
use clbake::{Builder, Origin};
use std::fs;
use std::path::Path;
use std::time::Instant;

/// Small, so that a start-up is not hidden behind the kernels' own time.
const FIRST_SIDE: usize = 32;
const SPEED_SIDE: usize = 1024;
const MAX_SPEED_RUNS: usize = 200;

/// Under another key nothing is embedded.
fn not_embedded(workload: &Workload) -> Builder {
    workload.recipe.builder().key_part("benchmark")
}

/// Leaves what `route` starts from in `folder`, or in the cache. Needs an empty driver cache.
pub fn prepare(workload: &Workload, route: &str, folder: &Path) -> Result<Figures> {
    let (gpu, source) = (Gpu::open()?, workload.recipe.builder().joined_source()?);
    let input = match route {
        "source" => source.into(),
        "plain" => Program::create_and_build_from_source(&gpu.context, &source, "")?
            .get_binaries()?
            .remove(0),
        "floor" => {
            let floor = floor::floor(&gpu, workload.recipe, workload.kernels)?;
            fs::write(folder.join(route), floor.binary)?;
            return Ok(vec![("binary_kb", floor.whole_size as f64 / 1024.0)]);
        }
        _ => {
            let program = not_embedded(workload).load(&gpu.context)?;
            (workload.run)(
                &gpu,
                &Kernels::Typed(program.clone()),
                FIRST_SIDE,
                &mut |launch| launch(),
            )?;
            return if program.save()? {
                Ok(Vec::new())
            } else {
                Err("the program was not stored".into())
            };
        }
    };
    Ok(fs::write(folder.join(route), input).map(|()| Vec::new())?)
}

/// `input` is read beforehand, as if it were embedded.
fn load(gpu: &Gpu, workload: &Workload, route: &str, input: &[u8]) -> Result<Kernels> {
    let bare = |program: Program| {
        let kernels = workload
            .kernels
            .iter()
            .map(|name| Ok(Kernel::create(&program, name)?));
        kernels.collect::<Result<_>>().map(Kernels::Raw)
    };
    let (program, origin) = match route {
        "source" => {
            return bare(Program::create_and_build_from_source(
                &gpu.context,
                str::from_utf8(input)?,
                "",
            )?);
        }
        "plain" | "floor" => {
            return bare(Program::create_and_build_from_binary(
                &gpu.context,
                &[input],
                "",
            )?);
        }
        "embedded" | "raw" => (workload.recipe.load(&gpu.context)?, Origin::Embedded),
        "cache" => (not_embedded(workload).load(&gpu.context)?, Origin::Cache),
        _ => (
            workload
                .recipe
                .builder()
                .embedded(false)
                .load(&gpu.context)?,
            Origin::Source,
        ),
    };
    if program.origin() != origin {
        return Err(program.builds()[0].to_string().into());
    }
    if route != "raw" {
        return Ok(Kernels::Typed(program));
    }
    let kernels = workload
        .kernels
        .iter()
        .map(|name| Ok(program.kernel(name)?));
    kernels.collect::<Result<_>>().map(Kernels::Raw)
}

pub fn start(workload: &Workload, route: &str, folder: &Path) -> Result<Figures> {
    let (gpu, before) = (Gpu::open()?, memory::resident_kb()?);
    let input = fs::read(folder.join(route)).unwrap_or_default();
    let started = Instant::now();
    let kernels = load(&gpu, workload, route, &input)?;
    let result = (workload.run)(&gpu, &kernels, FIRST_SIDE, &mut |launch| launch())?;
    let elapsed = started.elapsed();
    Ok(vec![
        ("ms", elapsed.as_secs_f64() * 1e3),
        ("result", result),
        ("peak_kb", memory::peak_kb()? - before),
    ])
}

/// For a device that can run nothing.
pub fn load_alone(workload: &Workload, route: &str, folder: &Path) -> Result<Figures> {
    let gpu = Gpu::open()?;
    let input = fs::read(folder.join(route)).unwrap_or_default();
    let started = Instant::now();
    let _kernels = load(&gpu, workload, route, &input)?;
    Ok(vec![("ms", started.elapsed().as_secs_f64() * 1e3)])
}

/// The fastest of several runs on a large picture.
pub fn speed(workload: &Workload, route: &str, folder: &Path) -> Result<Figures> {
    let gpu = Gpu::open()?;
    let kernels = load(
        &gpu,
        workload,
        route,
        &fs::read(folder.join(route)).unwrap_or_default(),
    )?;
    let mut fastest = f64::MAX;
    (workload.run)(&gpu, &kernels, SPEED_SIDE, &mut |launch| {
        let began = Instant::now();
        for _ in
            (0..MAX_SPEED_RUNS).take_while(|run| *run < 3 || began.elapsed().as_secs_f64() < 0.5)
        {
            let started = Instant::now();
            launch()?;
            gpu.queue.finish()?;
            fastest = fastest.min(started.elapsed().as_secs_f64() * 1e3);
        }
        Ok(())
    })?;
    Ok(vec![("ms", fastest)])
}
