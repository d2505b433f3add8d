//! What a compiler is asked to make code for.

use crate::identity::{Identity, Key};
use clbake_data::{Digest, Hasher, wire_enum, wire_struct};
use std::fmt;

/// Frozen: its encoding is in entries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// That very device, with that driver.
    Device(Identity),
    Offline(OfflineTarget),
}
wire_enum!(Target { 0 => Device(identity), 1 => Offline(target) });

/// An architecture that a compiler knows with no device at hand. Displays as `nvidia:sm_90`.
///
/// Frozen: its encoding is in entries and in their keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OfflineTarget {
    pub vendor: String,
    /// Empty only in messages and lists, where it stands for all of the vendor's.
    pub architecture: String,
}
wire_struct!(OfflineTarget {
    vendor,
    architecture
});

impl Target {
    pub fn key(&self, program: Digest) -> Key {
        match self {
            Self::Device(identity) => identity.key(program),
            Self::Offline(target) => Hasher::new("clbake offline key")
                .value(&program)
                .value(target)
                .finish(),
        }
    }

    /// Whether this is `other`, or stands for all of its vendor's targets.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Offline(own), Self::Offline(other)) if own.architecture.is_empty() => {
                own.vendor == other.vendor
            }
            _ => self.redacted() == other.redacted(),
        }
    }

    /// See [`Identity::redacted`].
    pub fn redacted(&self) -> Self {
        match self {
            Self::Device(identity) => Self::Device(identity.redacted()),
            Self::Offline(_) => self.clone(),
        }
    }

    pub fn identity(&self) -> Option<&Identity> {
        match self {
            Self::Device(identity) => Some(identity),
            Self::Offline(_) => None,
        }
    }

    /// Readable names and values.
    pub fn parts(&self) -> Vec<(&str, &str)> {
        match self {
            Self::Device(identity) => identity
                .parts
                .iter()
                .map(|(name, value)| (&**name, &**value))
                .collect(),
            Self::Offline(target) => vec![
                ("vendor", &target.vendor),
                ("architecture", &target.architecture),
            ],
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(identity) => identity.fmt(f),
            Self::Offline(target) => target.fmt(f),
        }
    }
}

impl fmt::Display for OfflineTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.architecture.is_empty() {
            return f.write_str(&self.vendor);
        }
        write!(f, "{}:{}", self.vendor, self.architecture)
    }
}
