//! Refuses a stored entry whose compiler is known to make wrong code for its chip.

use crate::entry::Entry;
use crate::miss::Miss;
use crate::rocm::{LEAST_CLANG, least_clang};
use crate::target::Target;

impl Entry {
    /// Fails if it was made by a compiler that is not fit for its chip. One that names its compiler
    /// was made under that rule; of any other, the code object tells.
    pub fn check_compiler(&self) -> Result<(), Miss> {
        let Target::Offline(target) = &self.header.target else {
            return Ok(());
        };
        let least = least_clang(&target.architecture);
        if self.header.compiler.is_some() || least == LEAST_CLANG {
            return Ok(());
        }
        let found = newest_clang_in(&self.part("binary")?);
        if found >= least {
            return Ok(());
        }
        Err(Miss::UnfitCompiler {
            chip: target.architecture.clone(),
            found,
            least,
        })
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
