//! The Rust types of an image's pixels, and the OpenCL formats that they stand for.

use crate::Plain;
use cl3::ext::{
    CL_A, CL_ABGR, CL_ARGB, CL_BGRA, CL_DEPTH, CL_INTENSITY, CL_LUMINANCE, CL_R, CL_RA, CL_RG,
    CL_RGBA, CL_sBGRA, CL_sRGBA,
};
use opencl3::memory::{self, cl_image_format};
use std::fmt;

/// One pixel of an image: a number, or an array of two or four. A kernel reads it like this:
///
/// | channel | of [`Gpu::image`](crate::Gpu::image) | of [`Gpu::integer_image`](crate::Gpu::integer_image) |
/// | --- | --- | --- |
/// | `f32`, and `half::f16` with the feature `half` | `read_imagef` | there is none |
/// | `u8`, `u16` | `read_imagef`, from 0 to 1 | `read_imageui` |
/// | `i8`, `i16` | `read_imagef`, from -1 to 1 | `read_imagei` |
/// | `u32` | `read_imageui` | `read_imageui` |
/// | `i32` | `read_imagei` | `read_imagei` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pixel of an OpenCL image",
    note = "use `f32` or an integer of up to 32 bits, or an array of two or four of them",
    note = "OpenCL has no images of three such channels: add a fourth"
)]
pub trait ImagePixel: Plain {
    /// Its type cannot be named or made elsewhere, which seals the trait.
    #[doc(hidden)]
    fn layout() -> PixelLayout;
}

/// One of OpenCL's constants, with its name.
type Named = (u32, &'static str);

macro_rules! named {
    ($name:ident) => {
        (memory::$name, stringify!($name))
    };
}

/// The number in one channel, and the data types of OpenCL that store it.
struct Channel {
    rust: &'static str,
    /// Read as a float, if there is such a type.
    usual: Named,
    integer: Option<Named>,
}

macro_rules! channel {
    ($rust:ident, $usual:ident, $integer:expr) => {
        Channel {
            rust: stringify!($rust),
            usual: named!($usual),
            integer: $integer,
        }
    };
}

const U8: Channel = channel!(u8, CL_UNORM_INT8, Some(named!(CL_UNSIGNED_INT8)));
const I8: Channel = channel!(i8, CL_SNORM_INT8, Some(named!(CL_SIGNED_INT8)));
const U16: Channel = channel!(u16, CL_UNORM_INT16, Some(named!(CL_UNSIGNED_INT16)));
const I16: Channel = channel!(i16, CL_SNORM_INT16, Some(named!(CL_SIGNED_INT16)));
const U32: Channel = channel!(u32, CL_UNSIGNED_INT32, Some(named!(CL_UNSIGNED_INT32)));
const I32: Channel = channel!(i32, CL_SIGNED_INT32, Some(named!(CL_SIGNED_INT32)));
const F16: Channel = channel!(f16, CL_HALF_FLOAT, None);
const F32: Channel = channel!(f32, CL_FLOAT, None);
const CHANNELS: &[Channel] = &[U8, I8, U16, I16, U32, I32, F16, F32];

macro_rules! pixels {
    ($($number:ty: $channel:ident),*) => {$(
        pixels!($number, $channel, 1);
        pixels!([$number; 2], $channel, 2);
        pixels!([$number; 4], $channel, 4);
    )*};
    ($pixel:ty, $channel:ident, $count:literal) => {
        impl ImagePixel for $pixel {
            fn layout() -> PixelLayout {
                PixelLayout { channel: &$channel, count: $count }
            }
        }
    };
}
pixels!(u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32, f32: F32);
#[cfg(feature = "half")]
pixels!(half::f16: F16);

/// A pixel in the host's memory. It is shown as its Rust type.
pub struct PixelLayout {
    channel: &'static Channel,
    count: usize,
}

impl PixelLayout {
    /// `None` if no Rust type stands for the format, as for one that packs its channels.
    pub(super) fn of(format: &cl_image_format) -> Option<Self> {
        #[allow(non_upper_case_globals)]
        let count = match format.image_channel_order {
            CL_R | CL_A | CL_DEPTH | CL_INTENSITY | CL_LUMINANCE => 1,
            CL_RG | CL_RA => 2,
            CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR | CL_sRGBA | CL_sBGRA => 4,
            _ => return None,
        };
        let is_it = |(code, _): Named| code == format.image_channel_data_type;
        let channel = CHANNELS
            .iter()
            .find(|channel| is_it(channel.usual) || channel.integer.is_some_and(is_it))?;
        Some(Self { channel, count })
    }

    pub(super) fn usual_format(&self) -> Format {
        self.format(self.channel.usual)
    }

    pub(super) fn integer_format(&self) -> Option<Format> {
        Some(self.format(self.channel.integer?))
    }

    fn format(&self, data_type: Named) -> Format {
        let order = match self.count {
            1 => named!(CL_R),
            2 => named!(CL_RG),
            _ => named!(CL_RGBA),
        };
        Format { order, data_type }
    }
}

impl PartialEq for PixelLayout {
    fn eq(&self, other: &Self) -> bool {
        self.count == other.count && self.channel.rust == other.channel.rust
    }
}

impl fmt::Display for PixelLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => f.write_str(self.channel.rust),
            count => write!(f, "[{}; {count}]", self.channel.rust),
        }
    }
}

/// A pixel on the device. It is shown by OpenCL's names.
pub(super) struct Format {
    order: Named,
    data_type: Named,
}

impl Format {
    pub fn raw(&self) -> cl_image_format {
        cl_image_format {
            image_channel_order: self.order.0,
            image_channel_data_type: self.data_type.0,
        }
    }

    pub fn is(&self, raw: &cl_image_format) -> bool {
        raw.image_channel_order == self.order.0 && raw.image_channel_data_type == self.data_type.0
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {}", self.order.1, self.data_type.1)
    }
}
