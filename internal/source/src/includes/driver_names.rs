//! Guesses from a macro's name whether a driver may define it.
//!
//! The splicer leans on a "no" only to leave out repeated text, and puts an `#error` where the
//! guess would matter. The answers also bear on digests (see [`crate::Tree::mended`]): they are frozen.

use crate::tokens::lexer::Token;

const PREFIXES: [&str; 20] = [
    "cl_",
    "cles_",
    "CL_VERSION_",
    "CL_DEVICE_",
    "CLK_",
    "M_",
    "FLT_",
    "DBL_",
    "HALF_",
    "FP_",
    "HUGE_VAL",
    "ATOMIC_",
    "POCL_",
    "LLVM_",
    "CLANG_",
    "NV_",
    "AMD_",
    "INTEL_",
    "_CL_",
    "as_",
];

const NAMES: &str = "NULL NAN INFINITY MAXFLOAT MAX_WORK_DIM CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX \
    SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX \
    kernel_exec linux unix WIN32";

/// What follows the `__` in compilers' macros. Other names of that form, such as `__UTILS__`, are popular guards.
const RESERVED_PREFIXES: &str = "OPENCL_C_ OPENCL_CPP_ OPENCL_VERSION OPENCL_MEMORY_ opencl_c_ CL_CPP_ IMAGE_SUPPORT \
    ENDIAN_ LITTLE_ENDIAN BIG_ENDIAN EMBEDDED_PROFILE FAST_RELAXED_MATH FAST_MATH FINITE_MATH ROUNDING_MODE \
    kernel_exec cplusplus has_ clang llvm GNUC STDC OPTIMIZE LP64 SPIR NV CUDA_ARCH AMD amdgcn gfx GPU__ CPU__ \
    x86_64 i386 SSE AVX FMA__ aarch64 arm__ ARM_ riscv linux unix APPLE__ ELF__";

/// The guards of clang's and PoCL's own headers.
const DRIVERS_GUARDS: &str = "_OPENCL_H_ _OPENCL_BASE_H_ _CLANG_OPENCL_H _KERNEL_C_H _KERNEL_CONSTANTS_H \
    _KERNEL_RENAMES_H POCL_H POCL_DEVICE_H POCL_DEVICE_TYPES_H POCL_SPIR_H __X86_IMAGE_H__";

pub fn may_be_predefined(name: &str) -> bool {
    name.starts_with('_') || is_of_known_family(name)
}

/// The same for a file's outermost `#ifndef name`, which goes on to define `name` as `value`.
pub fn may_be_predefined_as(name: &str, value: &[Token<'_>]) -> bool {
    if is_among(DRIVERS_GUARDS, name) {
        return true;
    }
    if is_named_after_file(name) {
        return false;
    }
    let is_flag = match value {
        [] => true,
        [only] => only.is("1") || only.is(name),
        _ => false,
    };
    !is_flag || is_of_known_family(name) || is_compilers(name)
}

fn is_compilers(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("__") else {
        return false;
    };
    RESERVED_PREFIXES
        .split(' ')
        .any(|prefix| rest.starts_with(prefix))
}

fn is_of_known_family(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || is_among(NAMES, name)
}

fn is_named_after_file(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    let last_word = upper
        .trim_end_matches('_')
        .rsplit('_')
        .next()
        .unwrap_or_default();
    // `M_PI_H` is pi as a `half`.
    !name.starts_with("M_") && is_among("H HH HPP CL CLH INC INCLUDED GUARD", last_word)
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::may_be_predefined_as;
    use crate::tokens::lexer::Lexer;

    fn is_doubted(definition: &str) -> bool {
        let tokens: Vec<_> = Lexer::new(definition).collect();
        may_be_predefined_as(&tokens[0].text, &tokens[1..])
    }

    #[test]
    fn guards_are_told_from_stand_ins_for_a_drivers_macro() {
        for guard in [
            "H0",
            "COMMON_H 1",
            "__COMMON_H__",
            "__UTILS__",
            "_INC_TYPES_H",
            "HALF_UTILS_CL",
        ] {
            assert!(!is_doubted(guard), "{guard}");
        }
        for other in [
            "M_PI_H 3.14h",
            "cl_khr_fp64 1",
            "__IMAGE_SUPPORT__",
            "mad(a) a",
            "_OPENCL_H_",
        ] {
            assert!(is_doubted(other), "{other}");
        }
    }
}
