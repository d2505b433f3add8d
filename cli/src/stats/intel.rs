//! Intel's figures: from the binary's description of itself, and from the compiler's log, which an entry keeps.

use super::cost::{Cost, Costs};
use clbake_entry::{Entry, Figure};
use object::{File, Object, ObjectSection};
use yaml_rust2::{Yaml, YamlLoader};

pub fn costs(entry: &Entry) -> Costs {
    let description = description_in(entry).unwrap_or(Yaml::Null);
    let mut costs = Costs::new();
    for kernel in description["kernels"].as_vec().into_iter().flatten() {
        let Some(name) = kernel["name"].as_str() else {
            continue;
        };
        let logged = entry
            .header
            .figures
            .iter()
            .find(|figures| figures.kernel == name);
        let logged = logged.and_then(|figures| figures.get(Figure::SpilledBytes));
        costs.insert(name.into(), cost_of(kernel, logged));
    }
    costs
}

fn description_in(entry: &Entry) -> Option<Yaml> {
    let binary = entry.part(entry.labels().next()?).ok()?;
    let section = File::parse(&*binary)
        .ok()?
        .section_by_name(".ze_info")?
        .data()
        .ok()?;
    let text = str::from_utf8(section).ok()?.trim_end_matches('\0');
    YamlLoader::load_from_str(text).ok()?.into_iter().next()
}

fn number(value: &Yaml) -> Option<u64> {
    value.as_i64()?.try_into().ok()
}

/// The description leaves out whatever is zero. Older compilers write no `spill_size` or
/// `private_size`, and only the scratch memory that holds both.
fn cost_of(kernel: &Yaml, logged_spills: Option<u64>) -> Cost {
    let needs = &kernel["execution_env"];
    let buffers = kernel["per_thread_memory_buffers"]
        .as_vec()
        .into_iter()
        .flatten();
    let scratch: u64 = buffers.filter_map(|buffer| number(&buffer["size"])).sum();
    let (spilled, private) = (number(&needs["spill_size"]), number(&needs["private_size"]));
    let (spilled_bytes, private_bytes) = match (spilled, private, logged_spills) {
        _ if scratch == 0 => (Some(0), Some(0)),
        (None, None, Some(0)) => (Some(0), Some(scratch)),
        (None, None, logged) => (logged, None),
        _ => (spilled.or(Some(0)), private.or(Some(0))),
    };
    Cost {
        registers: number(&needs["grf_count"]),
        simd_width: number(&needs["simd_size"]),
        spilled_bytes,
        private_bytes,
        local_bytes: number(&needs["slm_size"]).or(Some(0)),
        ..Cost::default()
    }
}
