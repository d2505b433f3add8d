//! What is assumed of a device's macros when there is no driver to ask.

use crate::preprocessing::device_macros::is_in_closed_family;

/// What the standard fixes for every device.
const STANDARD: [(&str, &str); 15] = [
    ("CL_VERSION_1_0", "100"),
    ("CL_VERSION_1_1", "110"),
    ("CL_VERSION_1_2", "120"),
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

/// More of the same, which is expanded only in conditions and exports.
const LIMITS: [(&str, &str); 32] = [
    ("CHAR_MIN", "(-128)"),
    ("SCHAR_MAX", "127"),
    ("SCHAR_MIN", "(-128)"),
    ("SHRT_MIN", "(-32768)"),
    ("LONG_MIN", "(-0x7fffffffffffffffL-1)"),
    ("FLT_DIG", "6"),
    ("FLT_MANT_DIG", "24"),
    ("FLT_MAX_10_EXP", "38"),
    ("FLT_MAX_EXP", "128"),
    ("FLT_MIN_10_EXP", "(-37)"),
    ("FLT_MIN_EXP", "(-125)"),
    ("FLT_RADIX", "2"),
    ("FLT_MAX", "0x1.fffffep127f"),
    ("FLT_MIN", "0x1.0p-126f"),
    ("FLT_EPSILON", "0x1.0p-23f"),
    ("MAXFLOAT", "0x1.fffffep127f"),
    ("HUGE_VALF", "(1.0f/0.0f)"),
    ("INFINITY", "(1.0f/0.0f)"),
    ("NAN", "(0.0f/0.0f)"),
    ("M_E_F", "2.718281828459045f"),
    ("M_LOG2E_F", "1.4426950408889634f"),
    ("M_LOG10E_F", "0.4342944819032518f"),
    ("M_LN2_F", "0.6931471805599453f"),
    ("M_LN10_F", "2.302585092994046f"),
    ("M_PI_F", "3.141592653589793f"),
    ("M_PI_2_F", "1.5707963267948966f"),
    ("M_PI_4_F", "0.7853981633974483f"),
    ("M_1_PI_F", "0.3183098861837907f"),
    ("M_2_PI_F", "0.6366197723675814f"),
    ("M_2_SQRTPI_F", "1.1283791670955126f"),
    ("M_SQRT2_F", "1.4142135623730951f"),
    ("M_SQRT1_2_F", "0.7071067811865476f"),
];

/// Constants that every device has, and whose values are each compiler's own.
const NAMED_CONSTANTS: &str = "CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE CLK_ADDRESS_NONE \
    CLK_ADDRESS_CLAMP CLK_ADDRESS_CLAMP_TO_EDGE CLK_ADDRESS_REPEAT CLK_ADDRESS_MIRRORED_REPEAT \
    CLK_FILTER_NEAREST CLK_FILTER_LINEAR CLK_NORMALIZED_COORDS_FALSE CLK_NORMALIZED_COORDS_TRUE";

/// What the standard fixes for devices that have `double`, as most do. The numbers such as `M_PI` are added to these.
const WITH_DOUBLE: [(&str, &str); 11] = [
    ("DBL_DIG", "15"),
    ("DBL_MANT_DIG", "53"),
    ("DBL_MAX_10_EXP", "308"),
    ("DBL_MAX_EXP", "1024"),
    ("DBL_MIN_10_EXP", "(-307)"),
    ("DBL_MIN_EXP", "(-1021)"),
    ("DBL_RADIX", "2"),
    ("DBL_MAX", "0x1.fffffffffffffp1023"),
    ("DBL_MIN", "0x1.0p-1022"),
    ("DBL_EPSILON", "0x1.0p-52"),
    ("HUGE_VAL", "(1.0/0.0)"),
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

/// How far devices agree on a macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// All define it, and alike.
    Full,
    /// All define it, each with its own value.
    Defined,
    /// Some lack it, and the others define it alike.
    Value,
    None,
}

/// A macro that is defined before the program starts.
#[derive(Clone)]
pub struct Assumed {
    pub head: String,
    pub value: String,
    pub(crate) agreement: Agreement,
    /// In declarations such a macro stays a name. So a struct that it sizes is opaque, and a pointer
    /// to that takes any buffer, which users' programs rely on.
    pub(crate) only_in_conditions: bool,
}

/// The typical device for which kernels' signatures are read.
#[derive(Clone, Default)]
pub struct Assumptions {
    pub macros: Vec<Assumed>,
    /// Whether the options make `1.0` a `float`.
    pub(crate) single_precision_constants: bool,
    /// Whether the options choose C++ for OpenCL.
    pub(crate) is_cpp: bool,
    /// Whether macros such as `HALF_MAX` count as the program's own.
    pub(crate) is_plain_c: bool,
}

impl Assumptions {
    pub fn new(options: &[String], required_extensions: &[String]) -> Self {
        let has_option = |wanted: &str| options.iter().any(|option| option == wanted);
        let mut assumptions = Self {
            single_precision_constants: has_option("-cl-single-precision-constant"),
            ..Self::default()
        };
        for (head, value) in STANDARD {
            assumptions.assume(head, value, Agreement::Full);
        }
        for (name, value) in LIMITS {
            assumptions.assume_in_conditions(name, value, Agreement::Full);
        }
        for name in NAMED_CONSTANTS.split(' ') {
            assumptions.assume_in_conditions(name, name, Agreement::Defined);
        }
        for name in TYPICAL {
            assumptions.assume(name, "1", Agreement::None);
        }
        assumptions.assume_double(required_extensions);
        assumptions.assume_language(options);
        for name in required_extensions {
            assumptions.assume(name, "1", Agreement::Full);
        }
        if has_option("-cl-fast-relaxed-math") {
            assumptions.assume("__FAST_RELAXED_MATH__", "1", Agreement::Full);
        }
        assumptions
    }

    /// A later assumption replaces an earlier one.
    fn assume(&mut self, head: &str, value: &str, agreement: Agreement) {
        self.macros.retain(|earlier| earlier.head != head);
        self.macros.push(Assumed {
            head: head.into(),
            value: value.into(),
            agreement,
            only_in_conditions: false,
        });
    }

    fn assume_in_conditions(&mut self, name: &str, value: &str, agreement: Agreement) {
        self.macros.push(Assumed {
            head: name.into(),
            value: value.into(),
            agreement,
            only_in_conditions: true,
        });
    }

    /// The same device with no C++ and none of the macros of `double` or `half`, whose versions are beyond doubt.
    pub(crate) fn plain_c(&self) -> Self {
        let mut plain = self.clone();
        plain.is_plain_c = true;
        plain
            .macros
            .retain(|assumed| !is_in_closed_family(&assumed.head) && assumed.head != "__cplusplus");
        for assumed in &mut plain.macros {
            if assumed.head.starts_with("CL_VERSION_") {
                assumed.agreement = Agreement::Full;
            }
        }
        plain
    }

    fn assume_double(&mut self, required_extensions: &[String]) {
        let is_required = required_extensions
            .iter()
            .any(|name| name == "cl_khr_fp64" || name == "__opencl_c_fp64");
        let agreement = if is_required {
            Agreement::Full
        } else {
            Agreement::Value
        };
        for (name, value) in WITH_DOUBLE {
            self.assume_in_conditions(name, value, agreement);
        }
        for (name, value) in LIMITS {
            if let Some(number) = name.strip_suffix("_F") {
                self.assume_in_conditions(number, value.trim_end_matches('f'), agreement);
            }
        }
    }

    fn assume_language(&mut self, options: &[String]) {
        let mut chosen = None;
        for option in options {
            if let Some(name) = option.strip_prefix("-cl-std=") {
                chosen = Some(name.to_ascii_uppercase());
            }
        }
        let (version, cpp_version) = match chosen.as_deref() {
            Some("CL1.0") => (Some(100), None),
            Some("CL1.1") => (Some(110), None),
            Some("CL1.2") => (Some(120), None),
            Some("CL2.0") => (Some(200), None),
            Some("CL3.0") => (Some(300), None),
            Some("CLC++" | "CLC++1.0") => (Some(200), Some("100")),
            Some("CLC++2021") => (Some(300), Some("202100")),
            _ => (None, None),
        };
        let assumed = version.unwrap_or(120);
        let spelled = assumed.to_string();
        // The version of the device, which no option changes. Current drivers are at 3.0.
        self.assume("__OPENCL_VERSION__", "300", Agreement::Defined);
        for (name, introduced) in [("CL_VERSION_2_0", 200), ("CL_VERSION_3_0", 300)] {
            let agreement = if assumed >= introduced {
                Agreement::Full
            } else {
                Agreement::Value
            };
            self.assume(name, &introduced.to_string(), agreement);
        }
        if let Some(cpp_version) = cpp_version {
            self.is_cpp = true;
            self.assume("__cplusplus", "201703L", Agreement::Full);
            self.assume("__OPENCL_CPP_VERSION__", cpp_version, Agreement::Full);
            self.assume("__CL_CPP_VERSION_1_0__", "100", Agreement::Full);
            self.assume("__CL_CPP_VERSION_2021__", "202100", Agreement::Value);
        } else if version.is_some() {
            self.assume("__OPENCL_C_VERSION__", &spelled, Agreement::Full);
        } else {
            self.assume("__OPENCL_C_VERSION__", &spelled, Agreement::Defined);
        }
    }
}
