//! Whether a built program can be launched with no compiler.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    Ready,
    FromSource,
    PlainBinary,
    Ptx,
    /// PoCL's bitcode, with no code beside it that serves any launch.
    NoGenericCode,
    /// PoCL's bitcode, because the caller asked for code for each launch's sizes.
    Specialising,
    /// PoCL's bitcode, with code for each declared size.
    AtDeclaredSizes,
}

impl Readiness {
    pub fn why_not(self) -> Option<&'static str> {
        Some(match self {
            Self::Ready => return None,
            Self::FromSource => {
                "the driver compiled the program, and may have left a part of that for later"
            }
            Self::PlainBinary => "this is the driver's plain binary, which it may compile further",
            Self::Ptx => "the driver was given PTX, which it has to assemble",
            Self::NoGenericCode => {
                "this entry holds no code for every local size: an older clbake made it, or this device or version of PoCL runs none"
            }
            Self::AtDeclaredSizes => {
                "PoCL was given the bitcode, so it compiles at an undeclared local size: the program has variables at program scope, or PoCL's cache is not where its variables say"
            }
            Self::Specialising => {
                "code for each launch's sizes was asked for, by `specialise` or CLBAKE_SPECIALISE"
            }
        })
    }
}
