//! Fourth stage: preprocesses the spliced string as a device's compiler would.

pub mod assumptions;
pub mod branches;
pub mod device_macros;
pub mod preprocess;
