//! Fourth stage: preprocesses the spliced string as a device's compiler would.

pub mod branches;
pub mod device_macros;
pub mod preprocess;
