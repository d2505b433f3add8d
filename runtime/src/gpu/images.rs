//! Safe copies to and from images.

use super::copying::as_bytes;
use super::pixel::{Format, ImagePixel, PixelLayout};
use super::span::{Placement, Span, enqueued};
use super::{Gpu, failed};
use crate::{Error, ErrorKind};
use cl3::command_queue::enqueue_fill_image;
use opencl3::error_codes::ClError;
use opencl3::memory::{
    CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
    CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D, CL_MEM_READ_WRITE, ClMem, Image,
    cl_image_desc,
};
use std::ptr;

/// Images.
impl Gpu {
    /// A new image with a copy of `pixels`, row after row. Kernels may read or write it.
    ///
    /// `size` is `[width, height]`, or has one or three sides. A kernel's `read_imagef` sees `u8`
    /// and `u16` as 0 to 1: [`ImagePixel`] has the table. A format or size that the device lacks is
    /// an error of the kind [`Unsupported`](ErrorKind::Unsupported).
    ///
    /// ```no_run
    /// # fn main() -> Result<(), clbake::Error> {
    /// let gpu = clbake::Gpu::open()?;
    /// let photo = gpu.image([2, 1], &[[255u8, 0, 0, 255], [0, 255, 0, 255]])?;
    /// assert_eq!(gpu.read_image::<[u8; 4]>(&photo)?[1], [0, 255, 0, 255]);
    /// # Ok(()) }
    /// ```
    pub fn image<P: ImagePixel, const D: usize>(
        &self,
        size: [usize; D],
        pixels: &[P],
    ) -> Result<Image, Error> {
        self.create_image(size, Some(pixels), Some(P::layout().usual_format()))
    }

    /// As [`image`](Self::image), but a kernel sees the integers themselves, with `read_imageui` or `read_imagei`.
    pub fn integer_image<P: ImagePixel, const D: usize>(
        &self,
        size: [usize; D],
        pixels: &[P],
    ) -> Result<Image, Error> {
        self.create_image(size, Some(pixels), P::layout().integer_format())
    }

    /// As [`image`](Self::image), with every pixel zero: `gpu.blank_image::<[u8; 4], 2>([640, 480])`.
    pub fn blank_image<P: ImagePixel, const D: usize>(
        &self,
        size: [usize; D],
    ) -> Result<Image, Error> {
        self.create_image::<P, D>(size, None, Some(P::layout().usual_format()))
    }

    /// As [`integer_image`](Self::integer_image), with every pixel zero.
    pub fn blank_integer_image<P: ImagePixel, const D: usize>(
        &self,
        size: [usize; D],
    ) -> Result<Image, Error> {
        self.create_image::<P, D>(size, None, P::layout().integer_format())
    }

    /// All pixels of one of this `Gpu`'s images, row after row, once the launches before it have ended.
    ///
    /// Another type of pixel than the image's is an error, and so is a failed launch, as for [`read`](Self::read).
    pub fn read_image<P: ImagePixel>(&self, image: &Image) -> Result<Vec<P>, Error> {
        self.read_span_to_vec(self.pixels_of::<P>(image, None, "read")?)
    }

    /// As [`read_image`](Self::read_image), but fills `pixels`, which must be as many as the image has.
    pub fn read_image_into<P: ImagePixel>(
        &self,
        image: &Image,
        pixels: &mut [P],
    ) -> Result<(), Error> {
        self.read_span(
            self.pixels_of::<P>(image, Some(pixels.len()), "read")?,
            pixels,
        )
    }

    /// Replaces all pixels of one of this `Gpu`'s images, row after row.
    pub fn write_image<P: ImagePixel>(&self, image: &Image, pixels: &[P]) -> Result<(), Error> {
        let span = self.pixels_of::<P>(image, Some(pixels.len()), "write")?;
        self.write_span(span, as_bytes(pixels))
    }

    /// `given` is how many the host has, if that is fixed.
    pub(super) fn pixels_of<P: ImagePixel>(
        &self,
        image: &Image,
        given: Option<usize>,
        verb: &str,
    ) -> Result<Span, Error> {
        self.check_is_own(image, verb, "image")?;
        let formats = image.format().map_err(failed("clGetImageInfo"))?;
        let (held, wanted) = (formats.first().and_then(PixelLayout::of), P::layout());
        if held.as_ref() != Some(&wanted) {
            let held = held.map_or("of no Rust type".into(), |held| format!("`{held}`"));
            return Err(Error::input(format!(
                "cannot {verb} this image as `{wanted}`: its pixels are {held}"
            )));
        }
        let span = span_of(image, size_of::<P>())?;
        match (span.bytes / size_of::<P>(), given) {
            (count, Some(given)) if count != given => Err(Error::input(format!(
                "cannot {verb} this image: it has {count} pixels, and {given} were given"
            ))),
            _ => Ok(span),
        }
    }

    fn create_image<P: ImagePixel, const D: usize>(
        &self,
        size: [usize; D],
        pixels: Option<&[P]>,
        format: Option<Format>,
    ) -> Result<Image, Error> {
        const { assert!(D >= 1 && D <= 3, "an image has one, two or three sides") };
        let create = || {
            let format =
                format.ok_or_else(|| Error::input("floats are no integers; use `image`"))?;
            check_count(&size, pixels.map(<[P]>::len))?;
            let description = describe(&size);
            self.check_format(&format, &description)?;
            self.check_size(&size)?;
            let new = |flags, from| {
                // SAFETY: `from` is null, or has this many pixels of this format, which the driver only reads.
                let image = unsafe {
                    Image::create(self.context(), flags, &format.raw(), &description, from)
                };
                let image = image.map_err(failed("clCreateImage"))?;
                span_of(&image, size_of::<P>()).map(|whole| (image, whole))
            };
            match pixels {
                Some(pixels) => self.create_filled(as_bytes(pixels), new),
                None => {
                    let (image, _) = new(CL_MEM_READ_WRITE, ptr::null_mut())?;
                    self.clear_image(&image).map(|()| image)
                }
            }
        };
        create().map_err(|error| {
            let pixel = P::layout();
            error.reworded(|cause| {
                format!("cannot make an image of {size:?} `{pixel}` on {self}: {cause}")
            })
        })
    }

    fn clear_image(&self, image: &Image) -> Result<(), Error> {
        let (origin, sides) = ([0; 3], region_of(image).map_err(failed("clGetImageInfo"))?);
        // These bytes are zero as floats and as integers.
        let black = ptr::from_ref(&[0u32; 4]).cast();
        // SAFETY: the region is the whole image, and the driver copies the colour at once.
        let filled = unsafe {
            enqueue_fill_image(
                self.queue.get(),
                image.get(),
                black,
                origin.as_ptr(),
                sides.as_ptr(),
                0,
                ptr::null(),
            )
        };
        self.wait(enqueued("clEnqueueFillImage", filled))?;
        Ok(())
    }

    pub(super) fn check_has_images(&self) -> Result<(), Error> {
        let has_images = self.device().image_support();
        if has_images.map_err(failed("clGetDeviceInfo"))? {
            return Ok(());
        }
        Err(unsupported("the device has no images".into()))
    }

    fn check_format(&self, format: &Format, description: &cl_image_desc) -> Result<(), Error> {
        self.check_has_images()?;
        let known = self
            .context()
            .get_supported_image_formats(CL_MEM_READ_WRITE, description.image_type)
            .map_err(failed("clGetSupportedImageFormats"))?;
        if known.iter().any(|known| format.is(known)) {
            return Ok(());
        }
        Err(unsupported(format!("the device lacks the format {format}")))
    }

    fn check_size(&self, size: &[usize]) -> Result<(), Error> {
        let device = self.device();
        let limits = match size.len() {
            1 => vec![device.image2d_max_width()],
            2 => vec![device.image2d_max_width(), device.image2d_max_height()],
            _ => vec![
                device.image3d_max_width(),
                device.image3d_max_height(),
                device.image3d_max_depth(),
            ],
        };
        let limits: Result<Vec<usize>, ClError> = limits.into_iter().collect();
        let limits = limits.map_err(failed("clGetDeviceInfo"))?;
        if size.iter().zip(&limits).all(|(side, most)| side <= most) {
            return Ok(());
        }
        Err(unsupported(format!("the device's largest is {limits:?}")))
    }
}

fn unsupported(cause: String) -> Error {
    Error::new(ErrorKind::Unsupported, cause)
}

fn check_count(size: &[usize], given: Option<usize>) -> Result<(), Error> {
    match (size.iter().copied().try_fold(1, usize::checked_mul), given) {
        (Some(0), _) => Err(Error::input("no side can be zero")),
        (Some(count), Some(given)) if count != given => Err(Error::input(format!(
            "it has {count} pixels, and {given} were given"
        ))),
        (Some(_), _) => Ok(()),
        (None, _) => Err(Error::input("it has more pixels than can be counted")),
    }
}

pub fn span_of(image: &Image, pixel_bytes: usize) -> Result<Span, Error> {
    let sides = region_of(image).map_err(failed("clGetImageInfo"))?;
    Ok(Span {
        memory: image.get(),
        place: Placement::Image(sides),
        bytes: sides.into_iter().fold(pixel_bytes, usize::saturating_mul),
    })
}

fn describe(size: &[usize]) -> cl_image_desc {
    let side = |index: usize| size.get(index).copied().unwrap_or(0);
    cl_image_desc {
        image_type: match size.len() {
            1 => CL_MEM_OBJECT_IMAGE1D,
            2 => CL_MEM_OBJECT_IMAGE2D,
            _ => CL_MEM_OBJECT_IMAGE3D,
        },
        image_width: side(0),
        image_height: side(1),
        image_depth: side(2),
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    }
}

/// The layers of an array count as its last side.
fn region_of(image: &Image) -> Result<[usize; 3], ClError> {
    let width = image.width()?;
    Ok(match image.mem_type()? {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, image.array_size()?, 1],
        CL_MEM_OBJECT_IMAGE2D => [width, image.height()?, 1],
        CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, image.height()?, image.array_size()?],
        CL_MEM_OBJECT_IMAGE3D => [width, image.height()?, image.depth()?],
        _ => [width, 1, 1],
    })
}
