//! Samplers.

use super::{Gpu, failed};
use crate::Error;
use cl3::ext::{
    CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_MIRRORED_REPEAT, CL_ADDRESS_REPEAT,
    CL_FILTER_LINEAR, CL_FILTER_NEAREST,
};
use opencl3::error_codes::ClError;
use opencl3::memory::Sampler;
use opencl3::types::{cl_addressing_mode, cl_filter_mode};

/// How a [sampler](Gpu::sampler) reads an image. At first coordinates count pixels, and one outside
/// the image reads the nearest edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Sampling {
    filter: cl_filter_mode,
    outside: cl_addressing_mode,
    is_normalised: bool,
}

impl Sampling {
    /// Reads the one pixel at the coordinates.
    pub const NEAREST: Self = Self {
        filter: CL_FILTER_NEAREST,
        outside: CL_ADDRESS_CLAMP_TO_EDGE,
        is_normalised: false,
    };

    /// Blends the pixels around float coordinates, for `read_imagef`. A pixel's centre is at 0.5.
    pub const LINEAR: Self = Self {
        filter: CL_FILTER_LINEAR,
        ..Self::NEAREST
    };

    /// Coordinates go from 0 to 1.
    pub const fn normalised(mut self) -> Self {
        self.is_normalised = true;
        self
    }

    /// Outside the image, all is black.
    pub const fn border(mut self) -> Self {
        self.outside = CL_ADDRESS_CLAMP;
        self
    }

    /// The image repeats. Needs [`normalised`](Self::normalised).
    pub const fn repeat(mut self) -> Self {
        self.outside = CL_ADDRESS_REPEAT;
        self
    }

    /// The image repeats, mirrored every other time. Needs [`normalised`](Self::normalised).
    pub const fn mirror(mut self) -> Self {
        self.outside = CL_ADDRESS_MIRRORED_REPEAT;
        self
    }
}

/// Samplers.
impl Gpu {
    /// A new sampler, for a kernel's `sampler_t` argument.
    pub fn sampler(&self, sampling: Sampling) -> Result<Sampler, Error> {
        let Sampling {
            filter,
            outside,
            is_normalised,
        } = sampling;
        let create = || {
            // Drivers take this, and what a kernel then reads is undefined.
            if !is_normalised && [CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT].contains(&outside)
            {
                return Err(Error::input("`repeat` and `mirror` need `normalised`"));
            }
            self.check_has_images()?;
            // What replaces it needs OpenCL 2.0.
            #[allow(deprecated)]
            cl3::sampler::create_sampler(
                self.context().get(),
                is_normalised.into(),
                outside,
                filter,
            )
            .map(Sampler::new)
            .map_err(|code| failed("clCreateSampler")(ClError(code)))
        };
        create().map_err(|error| {
            error.reworded(|cause| format!("cannot make a sampler on {self}: {cause}"))
        })
    }
}
