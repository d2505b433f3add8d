//! The names of the macros that drivers define.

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

const LIMITS: &str = "DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON";
const NUMBERS: &str = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";
const SINGLE_NAMES: [&str; 3] = ["HUGE_VAL", "FP_ILOGB0", "FP_ILOGBNAN"];

/// Those that come with `cl_khr_fp16`.
#[inline]
pub fn macros_of_half() -> Vec<String> {
    let mut names = vec![String::from("FP_FAST_FMA_HALF")];
    names.extend(LIMITS.split(' ').map(|limit| format!("HALF_{limit}")));
    names.extend(NUMBERS.split(' ').map(|number| format!("M_{number}_H")));
    names
}

/// The drivers' macros that have none of those prefixes: mostly those that come with `double` and `half`.
pub fn is_in_closed_family(name: &str) -> bool {
    let among = |words: &str, word: &str| words.split(' ').any(|known| known == word);
    match name.split_once('_') {
        Some(("DBL" | "HALF", limit)) => among(LIMITS, limit),
        Some(("M", number)) => among(NUMBERS, number.strip_suffix("_H").unwrap_or(number)),
        _ => SINGLE_NAMES.contains(&name),
    }
}
