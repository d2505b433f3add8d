//! Takes one sample of tuning the example `sgemm`, and prints its figures as JSON. `benches/tuning.py` starts it.

use clbake::{Gpu, Standing};
use sgemm::Product;
use sgemm::sgemm::{Kernels, PROGRAM};
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Of each candidate, in an exhaustive search.
const LAUNCHES: usize = 15;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [way, n] = &arguments[..] else {
        return Err("this is a part of the benchmarks; run scripts/bench".into());
    };
    let gpu = Gpu::open()?;
    let product = Product::new(&gpu, n.parse()?)?;
    let mut tuner = product.tuner(&gpu);
    let started = Instant::now();
    let kernels = match &**way {
        "plain" => Kernels::new(&PROGRAM.load(&gpu)?)?,
        _ => product.best(&mut tuner)?,
    };
    let ms = started.elapsed().as_secs_f64() * 1e3;
    product.launch(&gpu, &kernels)?;
    let report = tuner.report();
    let has_untried = report
        .candidates()
        .iter()
        .any(|(_, standing)| *standing == Standing::Untried);
    if !product.is_right(&gpu)? || has_untried || report.is_remembered() != (way == "remembered") {
        return Err(
            format!("the product is wrong, or the tuner did not go as planned:\n{report}").into(),
        );
    }
    if way != "search" {
        println!("{{\"ms\": {ms}}}");
        return Ok(());
    }
    let times = exhaustive_search(gpu.stream()?.profiled()?, &product)?;
    let is_winner = |(one, _): &&(Kernels, f64)| one.constants() == kernels.constants();
    let (winner, default) = (
        times.iter().find(is_winner).ok_or("no winner")?.1,
        times[0].1,
    );
    let best = times.iter().map(|(_, time)| *time).fold(f64::MAX, f64::min);
    println!(
        "{{\"ms\": {ms}, \"winner_us\": {winner}, \"best_us\": {best}, \"default_us\": {default}}}"
    );
    Ok(())
}

/// Each candidate, with the median microseconds of its launches. They take turns.
fn exhaustive_search(gpu: Gpu, product: &Product) -> Result<Vec<(Kernels, f64)>> {
    let mut all = Vec::new();
    for builder in PROGRAM.combinations(&gpu)? {
        all.push((Kernels::new(&builder.load(&gpu)?)?, Vec::new()));
    }
    for _ in 0..LAUNCHES {
        for (kernels, times) in &mut all {
            let event = product.launch(&gpu, kernels)?;
            event.wait()?;
            times.push(event.profiling_command_end()? - event.profiling_command_start()?);
        }
    }
    let median = |mut times: Vec<u64>| *times.select_nth_unstable(LAUNCHES / 2).1 as f64 / 1e3;
    Ok(all
        .into_iter()
        .map(|(kernels, times)| (kernels, median(times)))
        .collect())
}
