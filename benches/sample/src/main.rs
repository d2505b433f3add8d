//! Takes one sample for the benchmarks, and prints its figures as JSON. `benches/run.py` starts it.

mod copies;
mod floor;
mod generic;
mod memory;
mod routes;
mod steady;
mod workloads;

use clbake::opencl3::command_queue::CommandQueue;
use clbake::opencl3::context::Context;
use clbake::opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use clbake::opencl3::platform::get_platforms;
use std::env;
use std::path::Path;
use workloads::Workload;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Figures = Vec<(&'static str, f64)>;

struct Gpu {
    context: Context,
    queue: CommandQueue,
}

/// The first device of the platform that `BENCH_PLATFORM` names a part of.
fn device() -> Result<Device> {
    let part = env::var("BENCH_PLATFORM").unwrap_or_default();
    let platform = get_platforms()?
        .into_iter()
        .find(|platform| platform.name().is_ok_and(|name| name.contains(&part)));
    let devices = platform
        .ok_or(format!("no platform is named like {part:?}"))?
        .get_devices(CL_DEVICE_TYPE_ALL)?;
    Ok(Device::new(
        *devices.first().ok_or("the platform has no device")?,
    ))
}

/// The same device, as users open it.
fn open_with_clbake() -> Result<clbake::Gpu> {
    let (device, mut all) = (device()?, clbake::Gpu::all()?.into_iter());
    let gpu = all.find(|gpu| gpu.device().id() == device.id());
    Ok(gpu.ok_or("the device does not open")?)
}

impl Gpu {
    fn open() -> Result<Self> {
        let context = Context::from_device(&device()?)?;
        Ok(Self {
            queue: CommandQueue::create_default(&context, 0)?,
            context,
        })
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let figures = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["prepare", workload, route, folder] => {
            routes::prepare(Workload::named(workload)?, route, Path::new(folder))
        }
        ["start", workload, route, folder] => {
            routes::start(Workload::named(workload)?, route, Path::new(folder))
        }
        ["load", workload, route, folder] => {
            routes::load_alone(Workload::named(workload)?, route, Path::new(folder))
        }
        ["speed", workload, route, folder] => {
            routes::speed(Workload::named(workload)?, route, Path::new(folder))
        }
        ["generic", file, runs] => {
            print(&generic::compare(file, runs.parse()?)?);
            return Ok(());
        }
        ["sizes", workload] => floor::sizes(Workload::named(workload)?.recipe),
        ["copies", mebibytes] => copies::all(mebibytes.parse::<usize>()? << 20),
        ["launches"] => steady::launches(),
        ["stores"] => steady::stores(),
        ["contexts", route] => steady::contexts(route == "clbake"),
        ["read", kernels] => steady::read_source(kernels.parse()?),
        _ => Err("this is a part of the benchmarks; run scripts/bench".into()),
    }?;
    print(&figures);
    Ok(())
}

fn print(figures: &[(impl std::fmt::Debug, f64)]) {
    let fields: Vec<String> = figures
        .iter()
        .map(|(name, value)| format!("{name:?}: {value}"))
        .collect();
    println!("{{{}}}", fields.join(", "));
}
