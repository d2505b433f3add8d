//! A small tensor library whose kernels are generated at run time, and still need no compiler there.

mod variants;

pub use variants::{Operation, Variant};

use clbake::opencl3::memory::Buffer;
use clbake::{Bundle, Error, Gpu, Grid, Plain, Program, Programs};

pub static SHIPPED: Bundle = clbake::cl_bundle!(out_dir("recorded"));

clbake::cl_program! {
    mod signature {
        sources: ["kernels/signature.cl"],
        variants: {
            int: { T: "int" },
            float: { T: "float" },
            double: { T: "double", requires: ["cl_khr_fp64"] },
        },
        local_sizes: [[64]],
    }
}

pub struct Tensor<T> {
    buffer: Buffer<T>,
    count: usize,
}

pub trait Element: Plain {
    const C_TYPE_NAME: &str;

    /// # Safety
    /// `program` must be a variant's, and the last tensor no longer than the others.
    unsafe fn launch(
        gpu: &Gpu,
        program: &Program,
        items: usize,
        tensors: [&Tensor<Self>; 3],
    ) -> Result<(), Error>;
}

macro_rules! element {
    ($type:ty, $module:ident) => {
        impl Element for $type {
            const C_TYPE_NAME: &str = stringify!($module);

            unsafe fn launch(
                gpu: &Gpu,
                program: &Program,
                items: usize,
                [a, b, out]: [&Tensor<Self>; 3],
            ) -> Result<(), Error> {
                let args = signature::$module::CombineArgs {
                    a: &a.buffer,
                    b: &b.buffer,
                    out: &out.buffer,
                    count: out.count.try_into().unwrap_or(u32::MAX),
                };
                let kernel = signature::$module::Kernels::new(program)?.combine;
                // SAFETY: every variant stays below `count`.
                unsafe { kernel.launch(gpu, Grid::covering([items]), args) }.map(drop)
            }
        }
    };
}
element!(i32, int);
element!(f32, float);
element!(f64, double);

pub struct Tensors {
    gpu: Gpu,
    programs: Programs,
}

impl Tensors {
    pub fn open() -> Result<Self, Error> {
        let gpu = Gpu::open()?;
        let programs = Programs::new(&gpu)?;
        Ok(Self { gpu, programs })
    }

    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Tensor<T>, Error> {
        let (buffer, count) = (self.gpu.buffer(values)?, values.len());
        Ok(Tensor { buffer, count })
    }

    pub fn download<T: Element>(&self, tensor: &Tensor<T>) -> Result<Vec<T>, Error> {
        self.gpu.read(&tensor.buffer)
    }

    pub fn program(&self, variant: &Variant) -> Result<Program, Error> {
        self.programs.load(variant.program().bundle(&SHIPPED))
    }

    /// As long as the shorter of the two.
    pub fn combine<T: Element>(
        &self,
        operation: Operation,
        a: &Tensor<T>,
        b: &Tensor<T>,
    ) -> Result<Tensor<T>, Error> {
        let count = a.count.min(b.count);
        let mut sizes = Variant::SIZES.into_iter();
        let per_item = sizes.rfind(|size| count / size >= 256).unwrap_or(1);
        let program = self.program(&Variant {
            operation,
            c_type: T::C_TYPE_NAME,
            per_item,
        })?;
        let out = Tensor {
            buffer: self.gpu.zeros(count)?,
            count,
        };
        // SAFETY: the program is a variant's, and no tensor is shorter than `out`.
        unsafe { T::launch(&self.gpu, &program, count.div_ceil(per_item), [a, b, &out])? };
        Ok(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_variant_is_shipped() {
        assert_eq!(SHIPPED.len(), 36);
        assert!(
            Variant::all()
                .iter()
                .all(|one| SHIPPED.contains(&one.program()))
        );
    }

    #[test]
    fn each_size_of_kernel_reaches_every_element() {
        let tensors = Tensors::open().unwrap();
        for count in [1, 1025, 4099] {
            let a = tensors.upload(&Vec::from_iter(0..count)).unwrap();
            let b = tensors.upload(&vec![3; count as usize]).unwrap();
            let out = tensors.combine(Operation::SquaredDistance, &a, &b).unwrap();
            let expected = Vec::from_iter((0..count).map(|a| (a - 3) * (a - 3)));
            assert_eq!(tensors.download(&out).unwrap(), expected);
        }
    }
}
