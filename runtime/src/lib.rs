//! Compiles a crate's OpenCL kernels during `cargo build`, embeds the finished machine code, and
//! starts the right binary on the running device. Where none fits, it builds from source and keeps
//! the result on disk.
//!
//! Call `clbake_build::precompile()` from `build.rs`, then declare programs with [`cl_program!`]:
//!
//! ```no_run
//! use clbake::opencl3::{command_queue::CommandQueue, context::Context, memory::Buffer};
//!
//! clbake::cl_program! {
//!     mod blas {
//!         sources: [inline("kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }")],
//!         local_sizes: [[64]],
//!     }
//! }
//!
//! fn double(context: &Context, queue: &CommandQueue, x: &Buffer<f32>, n: usize) -> Result<(), clbake::Error> {
//!     let program = blas::PROGRAM.load(context)?;
//!     let kernels = blas::Kernels::new(&program)?;
//!     // SAFETY: `x` holds `n` numbers.
//!     unsafe { kernels.scale.launch(queue, clbake::Grid::new([n]), blas::ScaleArgs { a: 2.0, x })? };
//!     Ok(())
//! }
//! # fn main() {}
//! ```
//!
//! Programs made at run time use a [`Builder`]. [`Program::builds`] says which route served a load,
//! and why the others did not.
//!
//! | variable | values |
//! | --- | --- |
//! | `CLBAKE_CACHE` | `on` (default), `always`, `read-only`, `off`: see [`CacheMode`] |
//! | `CLBAKE_CACHE_DIR` | the cache's folder; by default `clbake` in the user's cache folder |
//! | `CLBAKE_CACHE_SIZE` | the cache's limit, such as `500M`; by default `1G` |
//! | `CLBAKE_CACHE_SHARED` | `yes` to load from a folder that other users can write |
//! | `CLBAKE_DEVICE` | the device for [`Gpu::open`]: part of a name, or an index |

mod build_info;
mod builder;
mod entry;
mod error;
mod gpu;
mod handles;
mod kernel_info;
mod launch;
mod load;
mod on_device;
mod plain;
mod program;
mod programs;
mod recipe;
mod resolved;
mod values;

pub use build_info::{BinaryType, BuildInfo, Miss, Origin, Status};
pub use builder::Builder;
pub use clbake_driver::CacheMode;
pub use entry::{Entry, EntryArg, EntryKernel, Key};
pub use error::{Error, ErrorKind};
pub use gpu::Gpu;
pub use handles::{
    AsContext, AsDevice, AsEvent, AsImage, AsQueue, AsSampler, RawContext, RawImage, RawQueue,
    RawSampler,
};
pub use kernel_info::{ArgInfo, KernelInfo};
pub use launch::{
    Global, Grid, Launcher, Local, Memory, Null, RawBuffer, RawSvm, Reinterpreted, reinterpret,
};
pub use opencl3;
pub use plain::Plain;
pub use program::Program;
pub use programs::Programs;
pub use recipe::Recipe;
pub use values::{DefineValue, KeyPart};

/// Declares OpenCL programs. Each becomes a module with `PROGRAM` (a [`Recipe`]), `Kernels` (a
/// [`Launcher`] for each kernel), one `…Args` struct for each kernel, and the C types that they use.
///
/// ```
/// clbake::cl_program! {
///     /// Doc comments and `#[cfg]` pass through to the module.
///     pub mod fill {
///         sources: [inline("kernel void fill(global PIXEL *out) { out[get_global_id(0)] = GAIN * TILE; }")],
///         defines: { GAIN: 0.5f32, PIXEL: "float4", TILE: [8, 16] },
///         options: ["-cl-fast-relaxed-math"],
///         local_sizes: [[64]],
///     }
/// }
///
/// fn main() {
///     assert_eq!(fill::PROGRAM.kernels()[0].args[0].name, "out");
/// }
/// ```
///
/// | field | meaning |
/// | --- | --- |
/// | `sources` | Required. Joined in order: a path from the package root, `inline("…")`, or `out_dir("…")` for a file that build.rs wrote. |
/// | `include_dirs` | Searched after the including file's own folder. |
/// | `defines` | A number, a bool, a bare flag (1), or C text in a string. A list declares values to precompile, the first being the default; lists multiply. |
/// | `define_sets` | More combinations to precompile, for values that go together: `[{ T: "uchar4", MAX: 255 }]`. |
/// | `variants` | A submodule each, for defines that change argument types: `{ single: { REAL: "float" } }`. |
/// | `options` | One driver option per string. `-D` and `-I` act as `defines` and `include_dirs`. |
/// | `local_sizes` | Work-group sizes to finish machine code for: `[[16, 16], one_kernel: [64]]`. |
/// | `devices` | The devices to precompile for and be judged by: `[gpu]`, `[cpu]`, or part of a vendor's name. |
/// | `requires` | Extensions, on a program or in a variant: `["cl_khr_fp64"]`. |
/// | `ignore_includes` | Names of includes to drop, such as an editor's stub. |
#[macro_export]
macro_rules! cl_program {
    ($($declarations:tt)*) => {
        $crate::__private::cl_program! { $crate $($declarations)* }
    };
}

/// For the code that [`cl_program!`] makes. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::kernel_info::{arg, kernel};
    pub use crate::launch::{Arguments, Binder, check};
    pub use crate::plain::zeroed;
    pub use crate::recipe::{Combination, EmbeddedProgram, recipe};
    pub use crate::{
        AsImage, AsSampler, Error, Global, Launcher, Local, Memory, Plain, Program, Recipe,
    };
    pub use clbake_macros::cl_program;
}
