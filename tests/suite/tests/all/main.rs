//! clbake as its users reach it: real crates, real cargo, real drivers.
//!
//! Tests with `new_pocl` in their names need PoCL 7.1; those with `nvidia` are ignored unless asked for.

mod build_faults;
mod builder;
mod building;
mod bundles;
mod cache_faults;
mod command;
mod constants;
mod copies;
mod devices;
mod diagnostics;
mod earlier_release;
mod entries;
mod examples;
mod fields;
mod finishing;
mod gpu;
mod halves;
mod images;
mod keys;
mod launch_faults;
mod launches;
mod manual;
mod offline;
mod offline_built_ins;
mod offline_bundles;
mod offline_compilers;
mod offline_get_ocloc;
mod offline_libraries;
mod offline_limits;
mod offline_packs;
mod offline_reach;
mod offline_vendors;
mod profiling;
mod publishing;
mod recordings;
mod reloading;
mod run_time_includes;
mod shared_headers;
mod sharing;
mod sizes;
mod sources;
mod streams;
mod systems;
mod tuning;
mod tuning_builds;
mod types;
mod warming_up;
mod with_ocl;

use clbake::Builder;
use clbake_tests::{Driver, Runner};

const ANSWER: &str = include_str!("../../kernels/answer.cl");

fn answer(value: i32) -> Builder {
    Builder::new("answer").define("VALUE", value).source(ANSWER)
}

fn runner(driver: Driver) -> Runner {
    Runner::new(env!("CARGO_BIN_EXE_answer"), driver)
}

fn fits(
    entry: &clbake_entry::Entry,
    device: &clbake_entry::Identity,
) -> Result<clbake_driver::Rank, clbake_entry::Miss> {
    let described = clbake_entry::Device::known_by(device.clone());
    clbake_driver::vendor::of(device).rank(&entry.header.target, &entry.header.reach, &described)
}
