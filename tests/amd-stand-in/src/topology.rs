//! The files in which the kernel describes a machine with one processor and one GPU.

use std::ffi::{CStr, CString};
use std::path::Path;
use std::sync::Once;
use std::{env, fs};

const REAL_FOLDER: &str = "/sys/devices/virtual/kfd/kfd/topology";
pub const GPU_ID: u32 = 7;
const FIRST_SIMD: u32 = 0x8000_1000;

pub fn chip() -> u32 {
    env::var("AMD_CHIP").unwrap().parse().unwrap()
}

pub fn redirect(path: &CStr) -> CString {
    let Some(rest) = path.to_str().unwrap_or_default().strip_prefix(REAL_FOLDER) else {
        return path.into();
    };
    let folder = env::var("AMD_TOPOLOGY").unwrap();
    static WRITTEN: Once = Once::new();
    WRITTEN.call_once(|| write_all(Path::new(&folder)));
    CString::new(folder + rest).unwrap()
}

fn write_all(folder: &Path) {
    // Each property has a line, of its name and its value.
    let write = |name: &str, properties: &str| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let lines = properties
            .split_whitespace()
            .map(|pair| pair.replace('=', " ") + "\n");
        fs::write(path, lines.collect::<String>()).unwrap();
    };
    write("generation_id", "1");
    write(
        "system_properties",
        "platform_oem=0 platform_id=0 platform_rev=0",
    );
    write("nodes/0/gpu_id", "0");
    write("nodes/1/gpu_id", &GPU_ID.to_string());
    let cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
    write(
        "nodes/0/properties",
        &format!(
            "cpu_cores_count={cores} simd_count=0 mem_banks_count=1 caches_count=0 io_links_count=1 cpu_core_id_base=0"
        ),
    );
    let shape = if chip() >= 100_000 {
        "simd_count=16 simd_per_cu=2 wave_front_size=32 max_waves_per_simd=16 simd_arrays_per_engine=2"
    } else {
        "simd_count=32 simd_per_cu=4 wave_front_size=64 max_waves_per_simd=8 simd_arrays_per_engine=1"
    };
    write("nodes/1/properties", &format!(
        "gfx_target_version={} {shape} array_count=2 cu_per_simd_array=4 simd_id_base={FIRST_SIMD} cpu_cores_count=0
        mem_banks_count=1 caches_count=2 io_links_count=1 lds_size_in_kb=64 max_slots_scratch_cu=32 num_xcc=1
        vendor_id=4098 device_id=65000 location_id=256 drm_render_minor=128 num_sdma_engines=0 num_cp_queues=8
        max_engine_clk_fcompute=1000 fw_version=2000 capability=8832", chip()));
    for (node, other) in [(0, 1), (1, 0)] {
        write(
            &format!("nodes/{node}/mem_banks/0/properties"),
            &format!(
                "heap_type={node} size_in_bytes={} flags=0 width=64",
                4u64 << 30
            ),
        );
        write(
            &format!("nodes/{node}/io_links/0/properties"),
            &format!("type=2 node_from={node} node_to={other} weight=20 flags=1"),
        );
    }
    for (index, level) in [(0, 1), (1, 2)] {
        write(
            &format!("nodes/1/caches/{index}/properties"),
            &format!(
                "processor_id_low={FIRST_SIMD} level={level} size=32 cache_line_size=128 type=9 sibling_map=1,0"
            ),
        );
    }
}
