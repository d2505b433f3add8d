//! Fourth stage: preprocesses the spliced string as a device's compiler would.

pub mod assumptions;
pub mod branches;
pub mod dependence;
pub mod device_macros;
mod pasting;
pub mod preprocess;
pub mod sought;
