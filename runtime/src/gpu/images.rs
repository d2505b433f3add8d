//! Safe copies to and from images.

use super::pixel::{Format, ImagePixel, PixelLayout};
use super::{Gpu, failed, zeroed_vec};
use crate::{Error, ErrorKind};
use opencl3::error_codes::ClError;
use opencl3::memory::{
    CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D, CL_MEM_READ_WRITE,
    ClMem, Image, cl_image_desc,
};
use opencl3::types::CL_BLOCKING;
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
        self.create_image(size, pixels, Some(P::layout().usual_format()))
    }

    /// As [`image`](Self::image), but a kernel sees the integers themselves, with `read_imageui` or `read_imagei`.
    pub fn integer_image<P: ImagePixel, const D: usize>(
        &self,
        size: [usize; D],
        pixels: &[P],
    ) -> Result<Image, Error> {
        self.create_image(size, pixels, P::layout().integer_format())
    }

    /// All pixels of one of this `Gpu`'s images, row after row, once the launches before it have ended.
    ///
    /// Another type of pixel than the image's is an error, and so is a failed launch, as for [`read`](Self::read).
    pub fn read_image<P: ImagePixel>(&self, image: &Image) -> Result<Vec<P>, Error> {
        self.check_is_own(image, "read this image")?;
        let asked = failed("clGetImageInfo");
        let held = image
            .format()
            .map_err(&asked)?
            .first()
            .and_then(PixelLayout::of);
        let wanted = P::layout();
        if held.as_ref() != Some(&wanted) {
            let held = held.map_or("of no Rust type".into(), |held| format!("`{held}`"));
            return Err(Error::input(format!(
                "cannot read this image as `{wanted}`: its pixels are {held}"
            )));
        }
        let region = region_of(image).map_err(asked)?;
        let mut pixels: Vec<P> = zeroed_vec(region.into_iter().fold(1, usize::saturating_mul))?;
        // SAFETY: the vector has room for the region, and the call returns once it has stopped writing.
        let copied = unsafe {
            self.queue.enqueue_read_image(
                image,
                CL_BLOCKING,
                [0; 3].as_ptr(),
                region.as_ptr(),
                0,
                0,
                pixels.as_mut_ptr().cast(),
                &[],
            )
        };
        self.complete_read("clEnqueueReadImage", copied)?;
        Ok(pixels)
    }

    fn create_image<P: ImagePixel, const D: usize>(
        &self,
        size: [usize; D],
        pixels: &[P],
        format: Option<Format>,
    ) -> Result<Image, Error> {
        const { assert!(D >= 1 && D <= 3, "an image has one, two or three sides") };
        let create = || {
            let format =
                format.ok_or_else(|| Error::input("floats are no integers; use `image`"))?;
            check_count(&size, pixels.len())?;
            let description = describe(&size);
            self.check_format(&format, &description)?;
            self.check_size(&size)?;
            let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
            let from = pixels.as_ptr().cast_mut().cast();
            // SAFETY: the slice has this many pixels of this format, which the driver only reads.
            unsafe { Image::create(&self.context, flags, &format.raw(), &description, from) }
                .map_err(failed("clCreateImage"))
        };
        create().map_err(|error| {
            let pixel = P::layout();
            error.reworded(|cause| {
                format!("cannot make an image of {size:?} `{pixel}` on {self}: {cause}")
            })
        })
    }

    pub(super) fn check_has_images(&self) -> Result<(), Error> {
        let has_images = self.device.image_support();
        if has_images.map_err(failed("clGetDeviceInfo"))? {
            return Ok(());
        }
        Err(unsupported("the device has no images".into()))
    }

    fn check_format(&self, format: &Format, description: &cl_image_desc) -> Result<(), Error> {
        self.check_has_images()?;
        let known = self
            .context
            .get_supported_image_formats(CL_MEM_READ_WRITE, description.image_type)
            .map_err(failed("clGetSupportedImageFormats"))?;
        if known.iter().any(|known| format.is(known)) {
            return Ok(());
        }
        Err(unsupported(format!("the device lacks the format {format}")))
    }

    fn check_size(&self, size: &[usize]) -> Result<(), Error> {
        let device = &self.device;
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

fn check_count(size: &[usize], given: usize) -> Result<(), Error> {
    match size.iter().copied().try_fold(1, usize::checked_mul) {
        Some(0) => Err(Error::input("no side can be zero")),
        Some(count) if count == given => Ok(()),
        Some(count) => Err(Error::input(format!(
            "it has {count} pixels, and {given} were given"
        ))),
        None => Err(Error::input("it has more pixels than can be counted")),
    }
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
