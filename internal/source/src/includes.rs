//! Third stage: finds a program's files, and splices them into the one string that a driver gets.

pub mod disk;
pub mod file;
pub mod finder;
pub mod gather;
pub mod header_name;
pub mod known_macros;
pub mod names;
pub mod outline;
pub mod source_map;
pub mod splice;
pub mod stamp;
pub mod tree;
