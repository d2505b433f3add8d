//! Where a driver's compiler and its devices' lists of extensions disagree.
//!
//! The lists are measured, and `scripts/compare-offline` checks them.

use clbake_data::wire_struct;

/// Frozen: its encoding is in entries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroValue {
    pub name: String,
    /// `None` if it was not defined.
    pub value: Option<String>,
}
wire_struct!(MacroValue { name, value });

/// How the names of extensions start. Any driver may come to define such a macro.
pub const PREFIXES: [&str; 10] = [
    "cl_khr_",
    "cl_ext_",
    "cles_khr_",
    "cl_nv_",
    "cl_amd_",
    "cl_intel_",
    "cl_arm_",
    "cl_img_",
    "cl_qcom_",
    "cl_APPLE_",
];

/// For these, a compiler's answer is the same whatever a device lists. So they are no conditions.
/// A final `*` stands for anything.
pub struct Exceptions {
    /// Every device lists them, and the compiler does not define them, or not in every version of the language.
    listed: &'static [&'static str],
    /// The compiler defines them, and a device need not list them.
    defined: &'static [&'static str],
}

#[rustfmt::skip]
static NVIDIA: Exceptions = Exceptions {
    listed: &[
        "cl_nv_compiler_options", "cl_nv_device_attribute_query", "cl_nv_copy_opts", "cl_nv_create_buffer",
        "cl_nv_kernel_attribute", "cl_khr_device_uuid", "cl_khr_pci_bus_info", "cl_khr_gl_event", "cl_khr_semaphore",
        "cl_khr_external_memory*", "cl_khr_external_semaphore*",
    ],
    defined: &["cl_khr_gl_sharing", "cl_khr_mipmap_image", "cl_khr_select_fprounding_mode"],
};

#[rustfmt::skip]
static AMD: Exceptions = Exceptions {
    listed: &[
        "cl_khr_subgroups", "cl_khr_depth_images", "cl_khr_image2d_from_buffer", "cl_khr_gl_sharing",
        "cl_amd_device_attribute_query", "cl_amd_copy_buffer_p2p", "cl_amd_assembly_program",
    ],
    defined: &["cl_khr_mipmap_image*"],
};

/// clang's own header defines these from OpenCL C 2.0.
#[rustfmt::skip]
static INTEL: Exceptions = Exceptions {
    listed: &[],
    defined: &[
        "cl_ext_float_atomics", "cl_khr_extended_bit_ops", "cl_khr_integer_dot_product",
        "__opencl_c_ext_fp*", "__opencl_c_integer_dot_product_*",
    ],
};

static NONE: Exceptions = Exceptions {
    listed: &[],
    defined: &[],
};

impl Exceptions {
    pub fn of(platform: &str) -> &'static Self {
        match platform.split(' ').next() {
            Some("NVIDIA") => &NVIDIA,
            Some("AMD") => &AMD,
            Some("Intel(R)") => &INTEL,
            _ => &NONE,
        }
    }

    /// Whether a device's answer does not matter, where the compiler saw this. Nor does it for a
    /// name such as `cl_clang_storage_class_specifiers`, which is no extension's.
    pub fn excuse(&self, seen: &MacroValue) -> bool {
        let name = &*seen.name;
        if name.starts_with("cl_") && !PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            return true;
        }
        let patterns = if seen.value.is_some() {
            self.defined
        } else {
            self.listed
        };
        patterns
            .iter()
            .any(|pattern| match pattern.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == *pattern,
            })
    }
}

pub fn parse_extension(name: &str) -> Result<String, String> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word && name.starts_with("cl") {
        return Ok(name.into());
    }
    Err("expected the name of one extension, such as `\"cl_khr_fp64\"`".into())
}
