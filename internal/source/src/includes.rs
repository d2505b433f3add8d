//! Third stage: finds a program's files, and splices them into the one string that a driver gets.
//!
//! | to | read |
//! | --- | --- |
//! | begin | `gather`, which makes a `tree` and calls `splice` |
//! | find a file | `finder`, on `disk`, `stamp` and `names` |
//! | read a file's shape | `outline`, on `scan` and `directive` |
//! | know what holds on every device | `conditions`, on `known_macros` and `reachability` |
//! | let the driver pick | `choices` among definitions, `numbering` after a `#line` |
//! | finish the string | `source_map` and `block_includes` |

pub mod block_includes;
pub mod choices;
pub mod conditions;
pub mod directive;
pub mod disk;
pub mod driver_names;
pub mod exploration;
pub mod file;
pub mod finder;
pub mod formula;
pub mod gather;
pub mod header_name;
pub mod known_macros;
mod log_places;
pub mod names;
pub mod numbering;
pub mod outline;
pub mod reachability;
pub mod scan;
pub mod source_map;
pub mod splice;
pub mod stamp;
pub mod tree;
