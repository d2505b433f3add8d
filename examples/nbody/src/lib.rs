//! Bodies that pull on each other. Two programs share a header, which alone says what a body is
//! and how large a work-group is.

use clbake::opencl3::memory::Buffer;
use clbake::{Error, Gpu, Grid, Local};

clbake::cl_program! {
    mod motion {
        sources: ["kernels/motion.cl"],
        local_sizes: [[GROUP]],
        export: [GROUP, SOFTENING],
    }

    mod energy {
        sources: ["kernels/energy.cl"],
        local_sizes: [[GROUP]],
        types_from: super::motion,
    }
}

pub use motion::{Body, SOFTENING};

/// Some bodies on one device.
pub struct Simulation<'a> {
    gpu: &'a Gpu,
    motion: motion::Kernels,
    energy: energy::Kernels,
    bodies: Buffer<Body>,
    n: u32,
}

impl<'a> Simulation<'a> {
    /// A spinning disc of `n` bodies, at least one.
    pub fn disc(gpu: &'a Gpu, n: u32) -> Result<Self, Error> {
        let simulation = Self {
            gpu,
            motion: motion::Kernels::new(&motion::PROGRAM.load(gpu)?)?,
            energy: energy::Kernels::new(&energy::PROGRAM.load(gpu)?)?,
            bodies: gpu.zeros(n as usize)?,
            n,
        };
        let bodies = &simulation.bodies;
        let args = motion::DiscArgs { bodies, n };
        // SAFETY: there are `n` bodies.
        unsafe {
            simulation
                .motion
                .disc
                .launch(gpu, simulation.grid(), args)?
        };
        Ok(simulation)
    }

    fn grid(&self) -> Grid<'static, 1> {
        Grid::covering([self.n as usize])
    }

    /// The bodies as they are now.
    pub fn bodies(&self) -> Result<Vec<Body>, Error> {
        self.gpu.read(&self.bodies)
    }

    /// Replaces the bodies with as many others.
    pub fn set_bodies(&mut self, bodies: &[Body]) -> Result<(), Error> {
        self.gpu.write(&self.bodies, bodies)
    }

    /// Lets the time `dt` pass, by one leapfrog step.
    pub fn step(&mut self, dt: f32) -> Result<(), Error> {
        let (bodies, n) = (&self.bodies, self.n);
        let drift = motion::DriftArgs {
            bodies,
            n,
            dt: dt / 2.0,
        };
        let kick = motion::KickArgs {
            bodies,
            n,
            dt,
            tile: Local::per_item(1),
        };
        // SAFETY: there are `n` bodies, and the queue runs one kernel at a time.
        unsafe {
            self.motion.drift.launch(self.gpu, self.grid(), drift)?;
            self.motion.kick.launch(self.gpu, self.grid(), kick)?;
            self.motion.drift.launch(self.gpu, self.grid(), drift)?;
        }
        Ok(())
    }

    /// The total energy, which steps should all but preserve.
    pub fn energy(&self) -> Result<f64, Error> {
        let groups = (self.n as usize).div_ceil(motion::GROUP as usize);
        let sums = self.gpu.zeros(groups)?;
        let args = energy::SumArgs {
            bodies: &self.bodies,
            n: self.n,
            sums: &sums,
            scratch: Local::per_item(1),
        };
        // SAFETY: there are `n` bodies, and a sum for each group.
        unsafe { self.energy.sum.launch(self.gpu, self.grid(), args)? };
        Ok(self.gpu.read(&sums)?.into_iter().map(f64::from).sum())
    }
}

#[cfg(test)]
mod tests;
