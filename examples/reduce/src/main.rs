//! A generic reduction, as a library would offer it: the program is made at run time from the
//! caller's type and operator. `Programs` builds each once, and the disk cache serves later runs.

use clbake::opencl3::kernel::ExecuteKernel;
use clbake::{Builder, DefineValue, Gpu, Origin, Plain, Programs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const WORK_ITEMS: usize = 64;

trait Element: Plain + DefineValue {
    const C_NAME: &str;
}

impl Element for i32 {
    const C_NAME: &str = "int";
}

impl Element for f32 {
    const C_NAME: &str = "float";
}

struct Reducer {
    gpu: Gpu,
    programs: Programs,
}

impl Reducer {
    fn new() -> Result<Self> {
        let gpu = Gpu::open()?;
        let programs = Programs::new(&gpu)?;
        Ok(Self { gpu, programs })
    }

    /// `operator` is an expression in `a` and `b` that is associative and commutative.
    fn reduce<T: Element>(&self, values: &[T], identity: T, operator: &str) -> Result<(T, Origin)> {
        let builder = Builder::new("reduce")
            .define("T", T::C_NAME)
            .define("IDENTITY", identity)
            .function("T op(T a, T b)", format!("return {operator};"))
            .source(include_str!("../kernels/reduce.cl"));
        let program = self.programs.load(builder)?;
        let (input, output) = (self.gpu.buffer(values)?, self.gpu.zeros::<T>(1)?);
        // SAFETY: the arguments match the kernel's, and each buffer has the size that it is said to have.
        unsafe {
            ExecuteKernel::new(&program.kernel("reduce")?)
                .set_arg(&input)
                .set_arg(&u32::try_from(values.len())?)
                .set_arg(&output)
                .set_arg_local_buffer(WORK_ITEMS * size_of::<T>())
                .set_global_work_size(WORK_ITEMS)
                .set_local_work_size(WORK_ITEMS)
                .enqueue_nd_range(self.gpu.queue())?;
        }
        Ok((self.gpu.read(&output)?[0], program.origin()))
    }
}

fn main() -> Result<()> {
    let reducer = Reducer::new()?;
    let numbers: Vec<i32> = (1..=1000).collect();
    let heights: Vec<f32> = numbers
        .iter()
        .map(|number| (number * 37 % 501) as f32 / 4.0)
        .collect();
    println!(
        "sum of 1 to 1000: {:?}",
        reducer.reduce(&numbers, 0, "a + b")?
    );
    println!(
        "sum of 1 to 10: {:?}",
        reducer.reduce(&numbers[..10], 0, "a + b")?
    );
    println!(
        "greatest height: {:?}",
        reducer.reduce(&heights, f32::NEG_INFINITY, "fmax(a, b)")?
    );
    println!("programs built: {}", reducer.programs.len());
    Ok(())
}
