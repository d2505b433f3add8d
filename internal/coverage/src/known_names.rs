//! The names of vendors and extensions that clbake knows, to tell them from typos.

use clbake_syntax::Spec;

/// `devices` takes any part of one of these. They are the kinds, and what drivers call their
/// vendors and platforms.
const DEVICES: &str = "gpu,cpu,accelerator,nvidia corporation,nvidia cuda,advanced micro devices, inc.,\
    amd accelerated parallel processing,authenticamd,intel(r) corporation,intel(r) opencl graphics,genuineintel,\
    apple,arm platform,qualcomm snapdragon,imagination technologies,powervr,broadcom,vivante,samsung,microsoft,\
    openclon12,mesa,rusticl,clover,clvk,portable computing language,pocl,oclgrind,xilinx,altera,texas instruments";

/// Each prefix, and what may follow it.
const EXTENSIONS: [(&str, &str); 10] = [
    (
        "cl_khr_",
        "3d_image_writes async_work_group_copy_fence byte_addressable_store command_buffer \
        command_buffer_multi_device command_buffer_mutable_dispatch create_command_queue d3d10_sharing \
        d3d11_sharing depth_images device_enqueue_local_arg_types device_uuid dx9_media_sharing egl_event \
        egl_image expect_assume extended_async_copies extended_bit_ops extended_versioning external_memory \
        external_memory_dma_buf external_memory_opaque_fd external_memory_win32 external_semaphore \
        external_semaphore_opaque_fd external_semaphore_sync_fd external_semaphore_win32 fp16 fp64 \
        gl_depth_images gl_event gl_msaa_sharing gl_sharing global_int32_base_atomics \
        global_int32_extended_atomics icd il_program image2d_from_buffer initialize_memory int64_base_atomics \
        int64_extended_atomics integer_dot_product kernel_clock local_int32_base_atomics \
        local_int32_extended_atomics mipmap_image mipmap_image_writes pci_bus_info priority_hints \
        select_fprounding_mode semaphore spir spirv_extended_debug_info spirv_linkonce_odr \
        spirv_no_integer_wrap_decoration spirv_queries srgb_image_writes subgroup_ballot \
        subgroup_clustered_reduce subgroup_extended_types subgroup_named_barrier subgroup_non_uniform_arithmetic \
        subgroup_non_uniform_vote subgroup_rotate subgroup_shuffle subgroup_shuffle_relative subgroups \
        suggested_local_work_size terminate_context throttle_hints work_group_uniform_arithmetic",
    ),
    (
        "cl_ext_",
        "atomic_counters_32 atomic_counters_64 buffer_device_address cxx_for_opencl device_fission float_atomics \
        image_from_buffer image_raw10_raw12 image_requirements_info immutable_memory_objects migrate_memobject",
    ),
    ("cles_khr_", "int64"),
    (
        "cl_nv_",
        "compiler_options copy_opts create_buffer d3d10_sharing d3d11_sharing d3d9_sharing device_attribute_query \
        kernel_attribute pragma_unroll",
    ),
    (
        "cl_amd_",
        "assembly_program bus_addressable_memory copy_buffer_p2p device_attribute_query fp64 media_ops media_ops2 \
        offline_devices planar_yuv popcnt printf vec3",
    ),
    (
        "cl_intel_",
        "accelerator advanced_motion_estimation bfloat16_conversions command_queue_families \
        create_buffer_with_properties device_attribute_query device_side_avc_motion_estimation dot_accumulate \
        driver_diagnostics media_block_io mem_force_host_memory motion_estimation packed_yuv planar_yuv \
        required_subgroup_size sharing_format_query spirv_media_block_io spirv_subgroups split_work_group_barrier \
        subgroup_2d_block_io subgroup_buffer_prefetch subgroup_extended_block_read subgroup_local_block_io \
        subgroup_matrix_multiply_accumulate subgroup_matrix_multiply_accumulate_tf32 \
        subgroup_split_matrix_multiply_accumulate subgroups subgroups_char subgroups_long subgroups_short \
        unified_shared_memory va_api_media_sharing",
    ),
    (
        "cl_arm_",
        "core_id import_memory integer_dot_product_accumulate_int16 integer_dot_product_accumulate_int8 \
        integer_dot_product_accumulate_saturate_int8 integer_dot_product_int8 non_uniform_work_group_size printf \
        scheduling_controls shared_virtual_memory thread_limit_hint",
    ),
    (
        "cl_qcom_",
        "dot_product8 ext_host_ptr ion_host_ptr perf_hint priority_hint reqd_sub_group_size subgroup_shuffle",
    ),
    ("cl_img_", "cached_allocations generate_mipmap yuv_image"),
    ("cl_APPLE_", "fp64_basic_ops gl_sharing"),
];

/// A name in `devices` or `requires` that clbake does not know. It may be a typo, or only rare.
pub struct UnknownName {
    field: &'static str,
    name: String,
    /// A known name that differs by a slip of the fingers.
    pub near: Option<String>,
}

impl UnknownName {
    pub fn in_devices(spec: &Spec) -> Option<Self> {
        let name = spec.devices.iter().find(|name| !DEVICES.contains(*name))?;
        let words = DEVICES.split(|c: char| !c.is_ascii_alphanumeric());
        Some(Self::new("devices", name, words.map(String::from)))
    }

    pub fn in_requires(spec: &Spec, combination: usize) -> Option<Self> {
        let required = spec.requires_of(combination);
        let name = required.iter().find(|name| !is_extension(name))?;
        let all = EXTENSIONS
            .iter()
            .flat_map(|(prefix, ends)| ends.split(' ').map(move |end| format!("{prefix}{end}")));
        Some(Self::new("requires", name, all))
    }

    fn new(field: &'static str, name: &str, known: impl Iterator<Item = String>) -> Self {
        let most_slips = if name.len() < 5 { 1 } else { 2 };
        // Swapped characters are likelier than wrong ones: `fp46` is `fp64`, and not `fp16`.
        let foreign_characters = |known: &str| name.chars().filter(|c| !known.contains(*c)).count();
        let near = known
            .map(|known| (strsim::osa_distance(name, &known), known))
            .filter(|(slips, known)| *slips <= most_slips && known.len() > 2)
            .min_by_key(|(slips, known)| (*slips, foreign_characters(known)));
        Self {
            field,
            name: name.into(),
            near: near.map(|(_, known)| known),
        }
    }
}

fn is_extension(name: &str) -> bool {
    EXTENSIONS.iter().any(|(prefix, ends)| {
        let end = name.strip_prefix(prefix);
        end.is_some_and(|end| ends.split(' ').any(|known| known == end))
    })
}

impl std::fmt::Display for UnknownName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { field, name, near } = self;
        write!(f, "`{field}` names {name:?}, which clbake does not know")?;
        match near {
            Some(near) => write!(f, "; did you mean {near:?}?"),
            None => Ok(()),
        }
    }
}
