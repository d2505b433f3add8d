//! The names of the macros that drivers define.

use crate::Type;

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

/// Whether a test of `name` makes a kernel optional. A change here changes users' generated types.
pub fn is_device_macro(name: &str) -> bool {
    VENDOR_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
        && !OF_OTHER_LANGUAGES.contains(&name)
}

/// Any name that starts so may be a driver's.
pub const OPEN_FAMILIES: [&str; 9] = [
    "__",
    "cl_",
    "cles_",
    "CL_VERSION_",
    "CL_DEVICE_",
    "FP_FAST_FMA",
    "POCL_",
    "NV_",
    "AMD_",
];

const LIMITS: &str = "DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON";
const NUMBERS: &str = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";
const SINGLE_NAMES: [&str; 3] = ["HUGE_VAL", "FP_ILOGB0", "FP_ILOGBNAN"];

/// The drivers' macros outside the open families: mostly those that come with `double` and `half`.
pub fn closed_family() -> Vec<String> {
    let mut names: Vec<String> = SINGLE_NAMES.map(String::from).into();
    for limit in LIMITS.split(' ') {
        names.extend([format!("DBL_{limit}"), format!("HALF_{limit}")]);
    }
    for number in NUMBERS.split(' ') {
        names.extend([format!("M_{number}"), format!("M_{number}_H")]);
    }
    names
}

pub fn is_in_closed_family(name: &str) -> bool {
    let among = |words: &str, word: &str| words.split(' ').any(|known| known == word);
    match name.split_once('_') {
        Some(("DBL" | "HALF", limit)) => among(LIMITS, limit),
        Some(("M", number)) => among(NUMBERS, number.strip_suffix("_H").unwrap_or(number)),
        _ => SINGLE_NAMES.contains(&name),
    }
}

/// Keywords (CUDA's too), attributes and the preprocessor's own names, without the underscores around them.
const RESERVED_WORDS: &str = "kernel global local constant private generic read_only write_only \
    read_write kernel_exec attribute const volatile restrict inline signed asm typeof alignof extension \
    packed aligned unused always_inline noinline overloadable func FUNCTION PRETTY_FUNCTION \
    device device_builtin host shared forceinline launch_bounds syncthreads \
    FILE LINE COUNTER DATE TIME VA_ARGS VA_OPT has_include has_include_next";

/// Whether `name` is part of the language, although it is spelled like a driver's macro.
pub fn is_keyword(name: &str) -> bool {
    if let Some(rest) = name.strip_prefix("cl_") {
        // Headers that are shared with a host often declare its names for OpenCL's types.
        return rest == "mem_fence_flags" || Type::built_in(rest).is_some();
    }
    let Some(word) = name.strip_prefix("__") else {
        return false;
    };
    let word = word.trim_end_matches('_');
    word.starts_with("builtin_") || RESERVED_WORDS.split(' ').any(|known| known == word)
}

/// Whether a driver may define `name`, so that any mention of it counts.
pub fn may_be_predefined(name: &str) -> bool {
    let in_open_family = OPEN_FAMILIES.iter().any(|prefix| name.starts_with(prefix));
    if in_open_family {
        !is_keyword(name) && !OF_OTHER_LANGUAGES.contains(&name)
    } else {
        is_in_closed_family(name)
    }
}

/// Whether a test of `name` may be meant for the driver. Beyond [`may_be_predefined`], these are
/// names that mean the same wherever they exist, or that programs also choose for their own variables.
pub fn may_be_tested_for(name: &str) -> bool {
    let is_reserved = matches!(name.as_bytes(), [b'_', b'A'..=b'Z', ..]);
    let prefixes = ["CLK_", "ATOMIC_", "LLVM_", "CLANG_", "INTEL_"];
    may_be_predefined(name)
        || is_reserved
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
        || matches!(name, "NULL" | "MAX_WORK_DIM" | "linux" | "unix" | "WIN32")
}

/// Whether `name` is certainly no header's include guard, however a program defines it.
pub fn is_well_known(name: &str) -> bool {
    let prefixes = ["__OPENCL_C_", "__opencl_c_", "CL_VERSION_", "FP_FAST_FMA"];
    let vendors = ["khr", "ext", "amd", "arm", "intel", "nv", "img", "qcom"];
    let names = [
        "__OPENCL_VERSION__",
        "__ENDIAN_LITTLE__",
        "__IMAGE_SUPPORT__",
        "__EMBEDDED_PROFILE__",
        "__FAST_RELAXED_MATH__",
    ];
    let vendor = name
        .strip_prefix("cl_")
        .and_then(|rest| rest.split('_').next());
    prefixes.iter().any(|prefix| name.starts_with(prefix))
        || vendor.is_some_and(|vendor| vendors.contains(&vendor))
        || names.contains(&name)
        || is_in_closed_family(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_family_is_listed_as_it_is_recognised() {
        for name in closed_family() {
            assert!(may_be_predefined(&name), "{name}");
        }
        for name in ["HALF_WIDTH", "M_PI_F", "M_rot", "FLT_MAX"] {
            assert!(!may_be_predefined(name), "{name}");
        }
    }

    #[test]
    fn keywords_are_no_macros() {
        for name in ["__kernel", "__attribute__", "__builtin_expect", "cl_float4"] {
            assert!(!may_be_predefined(name), "{name}");
        }
    }
}
