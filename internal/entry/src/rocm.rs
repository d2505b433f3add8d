//! Which of AMD's runtimes and compilers an offline entry can count on.

/// ROCm raises its number only on the branch of a release. This is that of 5.6, which loads version 5
/// of code objects, and of all that are released from its main branch, such as 7.14.
pub const LEAST_DRIVER: &str = "3581";
/// Stored entries with this one are read as if they had [`LEAST_DRIVER`]. No other vendor has the number.
pub(crate) const FORMER_LEAST_DRIVER: &str = "3614";

/// Starts the label of the code for runtimes that define none of the macros whose names follow. They
/// start from a header that was precompiled for no chip. An entry has such a part only if its code differs.
pub const WITHOUT_MACROS: &str = "binary without ";

/// The oldest clang that makes version 5 of code objects as the runtime needs them.
pub const LEAST_CLANG: u32 = 17;

/// The oldest clang whose code for `chip` is sound. An older one may well know the name. The
/// numbers in brackets are LLVM's pull requests.
pub fn least_clang(chip: &str) -> u32 {
    match chip {
        // The waits after reads of scalar registers (100067, made whole by 118750).
        _ if needs_hazard_pass(chip) => 21,
        // Its hazards were still being added as 20 branched (117262, 117286, 118589 and others).
        "gfx950" => 21,
        // The waits before a partly written register is read (100276).
        "gfx942" => 20,
        // The first to know these.
        "gfx1153" => 20,
        "gfx1152" => 19,
        _ => LEAST_CLANG,
    }
}

/// AMD's own clang had that pass before version 21, so a compiler is asked for it.
pub fn needs_hazard_pass(chip: &str) -> bool {
    chip.starts_with("gfx12")
}
