//! The words by which code can learn of its work-group or sub-group.

/// Assembly can read anything.
const KEYWORDS: [&str; 7] = [
    "local",
    "__local",
    "opencl_local",
    "address_space",
    "asm",
    "__asm",
    "__asm__",
];

const FUNCTIONS: [&str; 9] = [
    "barrier",
    "get_local_id",
    "get_local_linear_id",
    "get_local_size",
    "get_group_id",
    "get_num_groups",
    "get_enqueued_local_size",
    "to_local",
    "wait_group_events",
];

/// The standard's, the extensions', and the compilers' own intrinsics.
const FAMILIES: [&str; 21] = [
    "work_group_",
    "async_work_group_",
    "sub_group_",
    "get_sub_group_",
    "get_max_sub_group_",
    "get_num_sub_groups",
    "get_enqueued_num_sub_groups",
    "intel_sub_group_",
    "intel_work_group_",
    "qcom_sub_group_",
    "__builtin_amdgcn_",
    "__builtin_IB_",
    "__builtin_ptx_",
    "__builtin_r600_",
    "__builtin_spirv_",
    "__llvm_",
    "__nvvm_",
    "__ockl_",
    "__pocl_",
    "__spirv_",
    "__syncthreads",
];

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.contains(&name)
}

pub fn is_function(name: &str) -> bool {
    let is_of_family = FAMILIES.iter().any(|start| name.starts_with(start));
    // This attribute only looks like a call.
    FUNCTIONS.contains(&name) || is_of_family && name != "work_group_size_hint"
}
