//! The macros that drivers define, and what is assumed of them when there is no driver to ask.

/// Names that look like a driver's, and that no OpenCL C compiler defines.
const OF_OTHER_LANGUAGES: [&str; 9] = [
    "__cplusplus",
    "__CUDACC__",
    "__CUDACC_RTC__",
    "__HIPCC__",
    "__HIP_DEVICE_COMPILE__",
    "__METAL__",
    "__METAL_VERSION__",
    "__METAL_MACOS__",
    "__OBJC__",
];

const VENDOR_PREFIXES: [&str; 6] = ["__", "cl_", "cles_", "CL_VERSION_", "FP_FAST_FMA", "POCL_"];

/// Whether some driver may define `name`.
pub fn is_device_macro(name: &str) -> bool {
    VENDOR_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
        && !OF_OTHER_LANGUAGES.contains(&name)
}

/// What the standard fixes for every device.
const STANDARD: [(&str, &str); 17] = [
    ("CL_VERSION_1_0", "100"),
    ("CL_VERSION_1_1", "110"),
    ("CL_VERSION_1_2", "120"),
    ("CL_VERSION_2_0", "200"),
    ("CL_VERSION_3_0", "300"),
    ("CHAR_BIT", "8"),
    ("CHAR_MAX", "127"),
    ("UCHAR_MAX", "255"),
    ("SHRT_MAX", "32767"),
    ("USHRT_MAX", "65535"),
    ("INT_MAX", "2147483647"),
    ("INT_MIN", "(-2147483647-1)"),
    ("UINT_MAX", "0xffffffffU"),
    ("LONG_MAX", "0x7fffffffffffffffL"),
    ("ULONG_MAX", "0xffffffffffffffffUL"),
    (
        "__kernel_exec(X,T)",
        "__kernel __attribute__((work_group_size_hint(X,1,1))) __attribute__((vec_type_hint(T)))",
    ),
    ("kernel_exec(X,T)", "__kernel_exec(X,T)"),
];

/// What most devices define as 1.
const TYPICAL: [&str; 8] = [
    "__ENDIAN_LITTLE__",
    "__IMAGE_SUPPORT__",
    "cl_khr_fp64",
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// A macro that is defined before the program starts.
pub struct Assumed {
    pub head: String,
    pub value: String,
    /// Whether every device agrees that it is defined.
    pub always_defined: bool,
    /// Whether every device agrees on its value too.
    pub fixed: bool,
}

/// The typical device for which kernels' signatures are read.
pub struct Assumptions {
    pub macros: Vec<Assumed>,
}

impl Assumptions {
    pub fn new(options: &[String], required_extensions: &[String]) -> Self {
        let assume = |head: &str, value: &str, always_defined: bool, fixed: bool| Assumed {
            head: head.into(),
            value: value.into(),
            always_defined,
            fixed,
        };
        let standard = options
            .iter()
            .rev()
            .find_map(|option| option.strip_prefix("-cl-std=CL"))
            .filter(|version| version.starts_with(char::is_numeric));
        let version = standard.map_or("120".into(), |version| version.replace('.', "") + "0");
        let mut macros: Vec<Assumed> = STANDARD
            .iter()
            .map(|(head, value)| assume(head, value, true, true))
            .collect();
        macros.extend(TYPICAL.iter().map(|name| assume(name, "1", false, false)));
        macros.push(assume("__OPENCL_VERSION__", &version, true, false));
        macros.push(assume(
            "__OPENCL_C_VERSION__",
            &version,
            true,
            standard.is_some(),
        ));
        macros.extend(
            required_extensions
                .iter()
                .map(|name| assume(name, "1", true, true)),
        );
        if options
            .iter()
            .any(|option| option == "-cl-fast-relaxed-math")
        {
            macros.push(assume("__FAST_RELAXED_MATH__", "1", true, true));
        }
        Self { macros }
    }
}
