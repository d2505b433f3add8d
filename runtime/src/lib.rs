//! Compiles a crate's OpenCL kernels during `cargo build`, embeds the finished machine code, and
//! starts the right binary on the running device. Where none fits, it builds from source and keeps
//! the result on disk.
//!
//! Call `clbake_build::precompile()` from `build.rs`, then declare programs with [`cl_program!`]:
//!
//! ```no_run
//! clbake::cl_program! {
//!     mod blas {
//!         sources: [inline("kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }")],
//!         local_sizes: [[64]],
//!     }
//! }
//!
//! fn main() -> Result<(), clbake::Error> {
//!     let gpu = clbake::Gpu::open()?;
//!     let kernels = blas::Kernels::new(&blas::PROGRAM.load(&gpu)?)?;
//!     let x = gpu.buffer(&[1.0; 64])?;
//!     // SAFETY: `x` holds one number for each work-item.
//!     unsafe { kernels.scale.launch(&gpu, clbake::Grid::new([64]), blas::ScaleArgs { a: 2.0, x: &x })? };
//!     assert_eq!(gpu.read(&x)?, [2.0; 64]);
//!     Ok(())
//! }
//! ```
//!
//! Programs made at run time use a [`Builder`], and ship through [`cl_bundle!`].
//! [`Program::builds`] says which route served a load, and why the others did not.
//!
//! | variable | values |
//! | --- | --- |
//! | `CLBAKE_EMBEDDED` | `on` (default), `off` to ignore every embedded binary, or `require` to fail a load that none serves |
//! | `CLBAKE_RECORD` | a folder in which to [record](Builder::record) each undeclared program that is loaded |
//! | `CLBAKE_SPECIALISE` | `off` (default), or `on` to let PoCL compile for each launch's sizes: see [`Builder::specialise`] |
//! | `CLBAKE_CACHE` | `on` (default), `always`, `read-only`, `off`: see [`CacheMode`] |
//! | `CLBAKE_CACHE_DIR` | the cache's folder; by default `clbake` in the user's cache folder |
//! | `CLBAKE_CACHE_SIZE` | the cache's limit, such as `500M`; by default `1G` |
//! | `CLBAKE_CACHE_SHARED` | `yes` to load from a folder that other users can write |
//! | `CLBAKE_DEVICE` | the device for [`Gpu::open`]: part of a name, or an index |
//! | `CLBAKE_TUNE` | `on` (default), `off` to make a [`Tuner`] take the reference, or `again` to ignore what it remembers |
//! | `CLBAKE_PROFILE` | `1` to time typed launches and copies: see [`Gpu::profile`] |
//!
//! With the feature `ocl`, that crate's contexts, queues and buffers are taken as they are. With the
//! feature `half`, so is `half::f16`.

mod binaries;
mod build_info;
mod builder;
mod bundle;
mod confirmed_types;
mod declaration;
mod driver_variables;
mod entry;
mod error;
mod gpu;
mod handles;
mod kernel_info;
mod key;
mod launch;
mod load;
mod miss_kind;
mod oclgrind_sources;
mod on_device;
mod plain;
mod program;
mod program_text;
mod programs;
mod recipe;
mod request;
mod resolved;
mod storing;
mod tuning;
mod values;
mod warm_up;
#[cfg(feature = "ocl")]
mod with_ocl;

pub use build_info::{BinaryType, BuildInfo, Miss, Origin, Status};
pub use builder::Builder;
pub use bundle::Bundle;
pub use clbake_driver::CacheMode;
pub use entry::{Entry, EntryArg, EntryKernel};
pub use error::{Error, ErrorKind};
pub use gpu::{
    CopyTime, Direction, Gpu, ImagePixel, KernelTime, Output, OutputOf, Pinned, Profile, Sampling,
    Transfer,
};
pub use handles::{
    AsContext, AsDevice, AsEvent, AsImage, AsQueue, AsSampler, OwnedEvent, RawContext, RawImage,
    RawQueue, RawSampler,
};
pub use kernel_info::{ArgInfo, KernelInfo};
pub use key::Key;
pub use launch::{
    Global, Grid, Launcher, Local, Memory, Null, RawBuffer, RawSvm, Reinterpreted, reinterpret,
};
pub use miss_kind::MissKind;
pub use opencl3;
pub use plain::Plain;
pub use program::Program;
pub use programs::Programs;
pub use recipe::Recipe;
pub use tuning::{Standing, Tunable, Tuner, TuningReport};
pub use values::{DefineValue, KeyPart, TuningKey};
pub use warm_up::{Progress, warm_up};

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
#[doc = include_str!("../fields.md")]
#[macro_export]
macro_rules! cl_program {
    ($($declarations:tt)*) => {
        $crate::__private::cl_program! { $crate $($declarations)* }
    };
}

/// Compiles a folder of [recordings](Builder::record), and gives a [`Bundle`] of their binaries.
///
/// It takes a path from the package root, or `out_dir("…")` for a folder that build.rs recorded into.
///
/// ```ignore
/// static SHIPPED: clbake::Bundle = clbake::cl_bundle!("recorded");
///
/// let program = matmul(spec).bundle(&SHIPPED).load(&gpu)?;
/// ```
#[macro_export]
macro_rules! cl_bundle {
    ($($folder:tt)*) => {
        $crate::__private::cl_bundle! { $crate $($folder)* }
    };
}

/// For the code that the macros make. Not a stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::binaries::Binaries;
    pub use crate::bundle::{BundledProgram, EmbeddedBundle, bundle};
    pub use crate::declaration::{Combination, EmbeddedProgram, EmbeddedVendor};
    pub use crate::kernel_info::{arg, kernel};
    pub use crate::launch::{Arguments, Binder, check};
    pub use crate::plain::zeroed;
    pub use crate::recipe::recipe;
    pub use crate::{
        AsImage, AsSampler, Error, Global, Launcher, Local, Memory, Plain, Program, Recipe, Tunable,
    };
    pub use clbake_macros::{cl_bundle, cl_program};

    pub const HAS_HALF: bool = cfg!(feature = "half");
    #[cfg(feature = "half")]
    pub use half::f16;
    // So that a missing feature is one error.
    #[cfg(not(feature = "half"))]
    pub use u16 as f16;
}
