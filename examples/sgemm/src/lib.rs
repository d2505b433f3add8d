//! Multiplies matrices with whichever of 36 tilings is the fastest on the device.

use clbake::opencl3::event::Event;
use clbake::opencl3::memory::Buffer;
use clbake::{Error, Gpu, Grid, Tuner};

clbake::cl_program! {
    pub mod sgemm {
        sources: ["kernels/sgemm.cl"],
        tune: [
            { TILE: 64, WORK: [4, 8], DEPTH: [16, 8, 32], WIDTH: [4, 1] },
            { TILE: 32, WORK: [2, 4], DEPTH: [16, 8, 32], WIDTH: [4, 1] },
            { TILE: 128, WORK: [4, 8], DEPTH: [16, 8, 32], WIDTH: [4, 1] },
        ],
        // A CPU compiles each candidate when its turn comes.
        devices: [gpu],
    }
}

const LARGEST_TILE: usize = 128;
/// The kernel counts in 32 bits.
const LARGEST_SIDE: usize = 1 << 15;

/// Two square matrices on a device, and room for their product.
pub struct Product {
    n: usize,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
}

impl Product {
    /// Of two made-up matrices. Their side is `n`, rounded up to whole tiles.
    pub fn new(gpu: &Gpu, n: usize) -> Result<Self, Error> {
        let n = n.clamp(1, LARGEST_SIDE).next_multiple_of(LARGEST_TILE);
        let matrix =
            |period: usize| gpu.buffer(&Vec::from_iter((0..n * n).map(|i| number(i, period))));
        Ok(Self {
            n,
            a: matrix(7)?,
            b: matrix(11)?,
            c: gpu.zeros(n * n)?,
        })
    }

    pub fn launch(&self, gpu: &Gpu, kernels: &sgemm::Kernels) -> Result<Event, Error> {
        let Self { n, a, b, c } = self;
        let grid = Grid::groups([n / kernels.constants().TILE as usize; 2]);
        // SAFETY: each matrix has n by n numbers, and n is a multiple of every tile.
        unsafe {
            kernels.multiply.launch(
                gpu,
                grid,
                sgemm::MultiplyArgs {
                    a,
                    b,
                    c,
                    n: *n as u32,
                },
            )
        }
    }

    pub fn tuner<'g>(&self, gpu: &'g Gpu) -> Tuner<'g> {
        Tuner::new(gpu, sgemm::PROGRAM).key(self.n)
    }

    pub fn best(&self, tuner: &mut Tuner<'_>) -> Result<sgemm::Kernels, Error> {
        tuner.best(&self.c, |gpu, kernels| self.launch(gpu, kernels))
    }

    /// Compares some numbers of every row and column with the host's.
    pub fn is_right(&self, gpu: &Gpu) -> Result<bool, Error> {
        let (n, c) = (self.n, gpu.read(&self.c)?);
        let is_right = |row: usize, column: usize| {
            let terms = (0..n).map(|k| number(row * n + k, 7) * number(k * n + column, 11));
            c[row * n + column] == terms.sum::<f32>()
        };
        Ok((0..n).all(|row| is_right(row, row) && is_right(row, (row * 37 + 1) % n)))
    }
}

/// Small and whole, so that every sum is exact.
fn number(index: usize, period: usize) -> f32 {
    (index % period) as f32 - 3.0
}
