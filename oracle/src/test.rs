//! A program and its launches, whichever kind of file described them.

use crate::Result;
use clbake::opencl3::memory as cl;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    /// Unique in a run, and fit to be a file's name.
    pub name: String,
    pub source: String,
    pub options: Vec<String>,
    pub extensions: Vec<String>,
    /// Run in order on one program, each with fresh arguments.
    pub launches: Vec<TestLaunch>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TestLaunch {
    pub kernel: String,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    /// Part of the name of a platform on which its result is undefined. It is not run there.
    pub except: Option<String>,
    /// The kernel gets as many of these as it declares.
    pub args: Vec<TestArg>,
    /// What the test's author expects. It only shows that the harness reads the test rightly.
    #[serde(skip)]
    pub expected: Vec<(usize, Arc<dyn ExpectedMemory>)>,
}

/// What a buffer or an image should hold after a launch.
pub trait ExpectedMemory: Send + Sync {
    fn is_met_by(&self, found: &[u8]) -> bool;
}

impl TestLaunch {
    /// `memory` has each buffer and image by the index of its argument.
    pub fn is_as_expected(&self, memory: &BTreeMap<usize, Vec<u8>>) -> bool {
        self.expected.iter().all(|(index, expected)| {
            let found = memory.get(index);
            found.is_some_and(|found| expected.is_met_by(found))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TestArg {
    Value(Vec<u8>),
    /// A size in bytes.
    Local(usize),
    Buffer {
        bytes: Vec<u8>,
        /// For vectors of three, the size of a lane. The fourth is undefined, and is not compared.
        padding: Option<usize>,
    },
    Image {
        bytes: Vec<u8>,
        format: ImageFormat,
        size: [usize; 2],
        is_written: bool,
    },
    Sampler {
        is_normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

impl TestArg {
    /// The names are OpenCL's, without their prefixes.
    pub fn sampler(is_normalized: bool, addressing: &str, filter: &str) -> Result<Self> {
        let addressing = match addressing {
            "NONE" => cl::CL_ADDRESS_NONE,
            "CLAMP" => cl::CL_ADDRESS_CLAMP,
            "CLAMP_TO_EDGE" => cl::CL_ADDRESS_CLAMP_TO_EDGE,
            "REPEAT" => cl::CL_ADDRESS_REPEAT,
            "MIRRORED_REPEAT" => cl::CL_ADDRESS_MIRRORED_REPEAT,
            _ => return Err(format!("`{addressing}` is no addressing mode").into()),
        };
        let filter = match filter {
            "NEAREST" => cl::CL_FILTER_NEAREST,
            "LINEAR" => cl::CL_FILTER_LINEAR,
            _ => return Err(format!("`{filter}` is no filter").into()),
        };
        Ok(Self::Sampler {
            is_normalized,
            addressing,
            filter,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageFormat {
    pub order: u32,
    pub data_type: u32,
    pub pixel_size: usize,
}

impl ImageFormat {
    /// The names are OpenCL's, without `CL_`.
    pub fn named(order: &str, data_type: &str) -> Result<Self> {
        let (order, channels) = match order {
            "R" => (cl::CL_R, 1),
            "RGBA" => (cl::CL_RGBA, 4),
            "BGRA" => (cl::CL_BGRA, 4),
            _ => return Err(format!("the channel order `{order}` is not known here").into()),
        };
        let (data_type, channel_size) = match data_type {
            "UNORM_INT8" => (cl::CL_UNORM_INT8, 1),
            "UNORM_INT16" => (cl::CL_UNORM_INT16, 2),
            "SIGNED_INT8" => (cl::CL_SIGNED_INT8, 1),
            "SIGNED_INT32" => (cl::CL_SIGNED_INT32, 4),
            "UNSIGNED_INT8" => (cl::CL_UNSIGNED_INT8, 1),
            "UNSIGNED_INT32" => (cl::CL_UNSIGNED_INT32, 4),
            "FLOAT" => (cl::CL_FLOAT, 4),
            _ => return Err(format!("the channel type `{data_type}` is not known here").into()),
        };
        Ok(Self {
            order,
            data_type,
            pixel_size: channels * channel_size,
        })
    }
}
