//! The extensions and features that Intel's driver 22.43 enables. An `ocloc` of that age has a list
//! of its own, which differs by about ten.

const EVERYWHERE: &str = "__opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst \
    __opencl_c_atomic_scope_all_devices __opencl_c_atomic_scope_device \
    __opencl_c_generic_address_space __opencl_c_images __opencl_c_int64 \
    __opencl_c_program_scope_global_variables __opencl_c_read_write_images __opencl_c_subgroups \
    __opencl_c_work_group_collective_functions cl_intel_accelerator \
    cl_intel_command_queue_families cl_intel_device_attribute_query cl_intel_driver_diagnostics \
    cl_intel_media_block_io cl_intel_mem_force_host_memory cl_intel_packed_yuv \
    cl_intel_planar_yuv cl_intel_required_subgroup_size cl_intel_sharing_format_query \
    cl_intel_spirv_media_block_io cl_intel_spirv_subgroups cl_intel_split_work_group_barrier \
    cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_long cl_intel_subgroups_short \
    cl_intel_unified_shared_memory cl_khr_3d_image_writes cl_khr_byte_addressable_store \
    cl_khr_create_command_queue cl_khr_depth_images cl_khr_device_uuid cl_khr_fp16 \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_icd \
    cl_khr_il_program cl_khr_image2d_from_buffer cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_mipmap_image cl_khr_mipmap_image_writes \
    cl_khr_priority_hints cl_khr_spir cl_khr_spirv_no_integer_wrap_decoration \
    cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce cl_khr_subgroup_extended_types \
    cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote \
    cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_suggested_local_work_size \
    cl_khr_throttle_hints";
const GEN_9: &str = "__opencl_c_fp64 __opencl_c_pipes cl_intel_advanced_motion_estimation \
    cl_intel_device_side_avc_motion_estimation cl_intel_motion_estimation \
    cl_intel_spirv_device_side_avc_motion_estimation cl_khr_fp64 cl_khr_subgroups";
const GEN_11: &str = "__opencl_c_pipes cl_intel_advanced_motion_estimation \
    cl_intel_device_side_avc_motion_estimation cl_intel_motion_estimation \
    cl_intel_spirv_device_side_avc_motion_estimation cl_intel_subgroup_local_block_io \
    cl_khr_subgroups";
const GEN_12: &str = "cl_intel_subgroup_local_block_io";
const ARC: &str = "cl_intel_bfloat16_conversions cl_intel_create_buffer_with_properties cl_intel_dot_accumulate \
    cl_intel_subgroup_local_block_io cl_intel_subgroup_matrix_multiply_accumulate \
    cl_intel_subgroup_split_matrix_multiply_accumulate";

/// The internal option that replaces that list.
pub fn as_in_the_driver(product: &str, options: &[String]) -> String {
    let own = match product {
        "skl" | "kbl" | "cfl" | "whl" | "aml" | "cml" => GEN_9,
        "icllp" => GEN_11,
        _ if product.starts_with("acm-") => ARC,
        _ => GEN_12,
    };
    let has_features = options.iter().any(|option| option == "-cl-std=CL3.0");
    let mut option = String::from("-cl-ext=-all");
    for name in EVERYWHERE.split(' ').chain(own.split(' ')) {
        if has_features || !name.starts_with("__opencl_c_") {
            option += &format!(",+{name}");
        }
    }
    option
}
