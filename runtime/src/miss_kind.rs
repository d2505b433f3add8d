//! Why a route was passed over, for code to decide by.

use crate::build_info::Miss;
use clbake_entry::Miss as Cause;

/// The kinds of [`Miss`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MissKind {
    /// The build embedded no binary of the program.
    NotPrecompiled,
    /// Its defines, options or sources are not among those declared or recorded.
    OtherProgram,
    /// The binary is for another device or driver.
    OtherDevice,
    /// A setting switches the route off.
    Off,
    /// The cache has no entry for it.
    Absent,
    /// Another user can write to the cache.
    Untrusted,
    /// There is no cache folder, or a file cannot be read or written.
    Io,
    /// The entry is damaged.
    Damaged,
    /// The entry is from a newer clbake.
    NewerFormat,
    /// The driver refused the binary, or hands out none that it takes back.
    Refused,
    /// An earlier run died while the driver worked on this binary.
    Crashed,
    /// The device does not take SPIR-V.
    Unsupported,
}

impl Miss {
    /// Why the route did not serve.
    pub fn kind(&self) -> MissKind {
        match self.cause {
            Cause::NotPrecompiled(_) | Cause::NoBundle => MissKind::NotPrecompiled,
            Cause::OtherProgram | Cause::NotBundled | Cause::StaleRecording => {
                MissKind::OtherProgram
            }
            Cause::OtherDevice { .. } | Cause::UnfitCompiler { .. } => MissKind::OtherDevice,
            Cause::EmbeddedOff | Cause::CacheOff | Cause::FileInVariable(_) => MissKind::Off,
            Cause::Absent => MissKind::Absent,
            Cause::Untrusted(_) => MissKind::Untrusted,
            Cause::NoCacheFolder | Cause::Io(..) => MissKind::Io,
            Cause::Damaged(_) => MissKind::Damaged,
            Cause::NewerFormat(_) | Cause::NewerField(_) => MissKind::NewerFormat,
            Cause::Refused(_) | Cause::CannotReload | Cause::NoBinary(_) => MissKind::Refused,
            Cause::DiedLoading | Cause::DiedStoring => MissKind::Crashed,
            Cause::NoIlSupport => MissKind::Unsupported,
        }
    }
}
