//! Refuses a stored entry whose compiler is known to make wrong code for its chip.

use crate::entry::Entry;
use crate::miss::Miss;
use crate::reach::is_older_version;
use crate::rocm::{LEAST_CLANG, least_clang};
use crate::target::Target;

/// The oldest `ocloc` whose code for a product is sound, if an older one knows its name too.
///
/// Driver 26.09 changed Panther Lake's cache policy, and code from before 25.44 has the old one.
pub fn least_ocloc(product: &str) -> Option<&'static str> {
    product.starts_with("ptl-").then_some("25.44")
}

impl Entry {
    /// Fails if it was made by a compiler that is not fit for its chip.
    pub fn check_compiler(&self) -> Result<(), Miss> {
        let Target::Offline(target) = &self.header.target else {
            return Ok(());
        };
        let unfit = |found: String, least: String| Miss::UnfitCompiler {
            chip: target.architecture.clone(),
            found,
            least,
        };
        // Intel's code reaches the drivers from its compiler's version on.
        let ocloc = self.header.reach.least_driver();
        if let Some(least) = least_ocloc(&target.architecture)
            && is_older_version(ocloc, least)
        {
            return Err(unfit(format!("ocloc {ocloc}"), format!("ocloc {least}")));
        }
        // One that names its clang was made under that rule; of any other, the code object tells.
        let least = least_clang(&target.architecture);
        if self.header.compiler.is_some() || least == LEAST_CLANG {
            return Ok(());
        }
        let found = newest_clang_in(&self.part("binary")?);
        if found >= least {
            return Ok(());
        }
        Err(unfit(format!("clang {found}"), format!("clang {least}")))
    }
}

/// A code object names the compilers of the device libraries too, which are never the newer.
fn newest_clang_in(code: &[u8]) -> u32 {
    let mut newest = 0;
    for rest in String::from_utf8_lossy(code)
        .split("clang version ")
        .skip(1)
    {
        let major = rest.split('.').next().unwrap_or_default();
        newest = newest.max(major.parse().unwrap_or(0));
    }
    newest
}
