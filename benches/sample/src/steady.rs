//! Costs that repeat: launches, stores, contexts, and reading source.

use crate::workloads::one;
use crate::{Figures, Gpu, Result, memory};
use clbake::Grid;
use clbake::opencl3::program::Program;
use clbake_source::{Assumptions, Defines, Input, Inputs, Tree, read_signatures};
use std::ptr;
use std::time::Instant;

const LAUNCHES: usize = 200;
const BATCHES: usize = 201;
const STORES: usize = 200;
const CONTEXTS: usize = 1000;

/// The median microseconds of one launch, in alternating batches: typed and given a `clbake::Gpu`,
/// typed and given its queue, and with the fewest opencl3 calls.
pub fn launches() -> Result<Figures> {
    let gpu = crate::open_with_clbake()?;
    let program = one::PROGRAM.load(&gpu)?;
    let (kernels, kernel) = (one::Kernels::new(&program)?, program.kernel("saxpy")?);
    let (x, y) = (gpu.zeros::<f32>(64)?, gpu.zeros::<f32>(64)?);
    let args = one::SaxpyArgs {
        a: 2.0,
        x: &x,
        y: &y,
    };
    // SAFETY: both buffers have one number for each item.
    let on_gpu = || Ok(unsafe { kernels.saxpy.launch(&gpu, Grid::new([64]), args) }?);
    // SAFETY: as above.
    let on_queue = || Ok(unsafe { kernels.saxpy.launch(gpu.queue(), Grid::new([64]), args) }?);
    // SAFETY: as above, and these are the kernel's arguments.
    let by_hand = || unsafe {
        kernel.set_arg(0, &2f32)?;
        kernel.set_arg(1, &x)?;
        kernel.set_arg(2, &y)?;
        Ok(gpu
            .queue()
            .enqueue_nd_range_kernel(kernel.get(), 1, ptr::null(), &64, &64, &[])?)
    };
    let ways: [&dyn Fn() -> Result<_>; 3] = [&on_gpu, &on_queue, &by_hand];
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    // Each way follows each other equally often.
    for way in [0, 1, 2, 0, 2, 1].into_iter().cycle().take(3 * BATCHES) {
        let started = Instant::now();
        (0..LAUNCHES).try_for_each(|_| ways[way]().map(drop))?;
        gpu.queue().finish()?;
        times[way].push(started.elapsed().as_secs_f64() * 1e6 / LAUNCHES as f64);
    }
    let [on_gpu, on_queue, by_hand] =
        times.map(|mut times| *times.select_nth_unstable_by(BATCHES / 2, f64::total_cmp).1);
    Ok(vec![
        ("on_gpu_us", on_gpu),
        ("on_queue_us", on_queue),
        ("by_hand_us", by_hand),
    ])
}

/// Stores programs under keys that the cache does not have. They come from a binary, so none is compiled.
pub fn stores() -> Result<Figures> {
    let (gpu, device) = (Gpu::open()?, crate::device()?);
    let binary = crate::floor::floor(&gpu, one::PROGRAM, &["saxpy"])?.binary;
    let started = Instant::now();
    for index in 0..STORES {
        let key = format!("{} {index}", std::process::id());
        let builder = clbake::Builder::new("stored").key_part(key);
        // SAFETY: this device's driver made the binary.
        let program = unsafe { builder.load_binary(&gpu.context, device, &binary) }?;
        if !program.builds()[0].stored() {
            return Err(program.builds()[0].to_string().into());
        }
    }
    Ok(vec![("ms", started.elapsed().as_secs_f64() * 1e3)])
}

/// How much memory grows over contexts that each get a program. One more stays open, as some
/// drivers shut down with their last.
pub fn contexts(with_clbake: bool) -> Result<Figures> {
    let kept = Gpu::open()?;
    let binary = crate::floor::floor(&kept, one::PROGRAM, &["saxpy"])?.binary;
    let cycle = |_| -> Result<()> {
        let gpu = Gpu::open()?;
        if with_clbake {
            one::PROGRAM.load(&gpu.context)?;
        } else {
            Program::create_and_build_from_binary(&gpu.context, &[&binary], "")?;
        }
        Ok(())
    };
    (0..CONTEXTS / 10).try_for_each(cycle)?;
    let before = memory::resident_kb()?;
    (0..CONTEXTS).try_for_each(cycle)?;
    Ok(vec![
        ("grown_kb", memory::resident_kb()? - before),
        ("resident_kb", before),
    ])
}

/// All that a build does to a program's text: gathering, digesting, splicing and reading signatures.
pub fn read_source(kernels: usize) -> Result<Figures> {
    let kernel = |n: usize| {
        format!(
            "#include \"common.h\"\n#define GAIN_{n} SQ({n}.0f)\ntypedef struct {{ int a; float4 b; }} pair_{n};\n\
             #if {n} % 2\n#define ODD_{n}\n#endif\n\
             // Scales.\nkernel void k{n}(global float *x, pair_{n} p) {{ x[get_global_id(0)] *= GAIN_{n} + p.a; }}\n"
        )
    };
    let before = memory::resident_kb()?;
    let sources = vec![Input::Text(
        "main.cl".into(),
        (0..kernels).map(kernel).collect(),
    )];
    let headers = vec![(
        "common.h".into(),
        "#pragma once\n#define SQ(x) ((x) * (x))\n".into(),
    )];
    let started = Instant::now();
    let gathered = Tree::default().gather(
        &Inputs {
            sources,
            headers,
            ..Inputs::default()
        },
        &[Defines::default()],
    );
    let tree = gathered.tree.map_err(|errors| format!("{errors:?}"))?;
    std::hint::black_box(tree.digest());
    let read = tree
        .splice(&Defines::default())
        .and_then(|text| read_signatures(&text, &Assumptions::new(&[], &[]), None));
    let found = read.map_err(|error| error.to_string())?.kernels.len();
    assert_eq!(found, kernels);
    Ok(vec![
        ("ms", started.elapsed().as_secs_f64() * 1e3),
        ("peak_kb", memory::peak_kb()? - before),
    ])
}
