//! Spins a disc of bodies, and shows how well its energy is kept.
//!
//! Usage: `nbody [BODIES]`. `CLBAKE_DEVICE` chooses the device.

use nbody::Simulation;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = match std::env::args().nth(1) {
        Some(text) => text.parse().map_err(|_| "usage: nbody [BODIES]")?,
        None => 1009,
    };
    let gpu = clbake::Gpu::open()?;
    let mut simulation = Simulation::disc(&gpu, n)?;
    println!("{n} bodies on {gpu}");
    for step in 0..=100 {
        if step % 25 == 0 {
            println!("step {step:3}: energy {:.5}", simulation.energy()?);
        }
        simulation.step(0.005)?;
    }
    Ok(())
}
