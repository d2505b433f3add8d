//! The instruction sets of this processor: code for a CPU device may use any of them.

#[allow(unused_macros)]
macro_rules! detected {
    ($detect:ident: $($feature:tt)*) => {
        [$(std::arch::$detect!($feature).then_some($feature)),*].into_iter().flatten().collect::<Vec<&str>>().join(" ")
    };
}

// These lists are part of every key: adding to them would orphan the entries that users have stored.

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
pub fn features() -> String {
    detected!(is_x86_feature_detected:
        "sse2" "sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt" "bmi1" "bmi2" "tbm" "adx" "movbe" "f16c" "fma"
        "avx" "avx2" "avxvnni" "gfni" "avx512f" "avx512cd" "avx512bw" "avx512dq" "avx512vl" "avx512ifma" "avx512vbmi"
        "avx512vbmi2" "avx512vnni" "avx512bitalg" "avx512vpopcntdq" "avx512bf16" "avx512fp16")
}

#[cfg(target_arch = "aarch64")]
pub fn features() -> String {
    detected!(is_aarch64_feature_detected:
        "neon" "fp16" "fhm" "bf16" "dotprod" "i8mm" "rdm" "fcma" "frintts" "lse" "rcpc" "crc" "sha3" "sve" "sve2")
}

#[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
pub fn features() -> String {
    std::env::consts::ARCH.into()
}
