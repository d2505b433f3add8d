//! What a build has embedded for one program, whether that was declared or recorded.

#[doc(hidden)]
pub struct Binaries {
    pub entries: &'static [&'static [u8]],
    /// More entries, for sibling chips.
    pub packs: &'static [&'static [u8]],
    /// What it has code for and why not the rest, which `cargo clbake verify` finds in the built file.
    pub inventory: &'static [u8],
    pub why_none: &'static str,
    /// The platforms whose driver crashed on the program during the build.
    pub crashed_platforms: &'static [&'static str],
}
