//! Makes sure that an offline entry reaches only devices whose own compiler would read the source alike.
//!
//! Each of the device's macros that a program depends on is either the same on every device of the
//! target, or told by a query. For the second kind, the compiler is asked what it sees, and a device
//! must then answer the same.

use clbake_entry::MacroValue;
use std::collections::BTreeSet;
use std::fmt::Write;

/// Decides the type of `0.5`, and so counts without being named.
const DOUBLE: &str = "cl_khr_fp64";
const HALF: &str = "cl_khr_fp16";
const IMAGES: &str = "__IMAGE_SUPPORT__";
const VERSION: &str = "__OPENCL_VERSION__";
const VERSIONS: [u32; 7] = [100, 110, 120, 200, 210, 220, 300];

/// They tell a vendor, a chip, a processor or a system; or the standard and the options fix them.
const OF_THE_TARGET: &str = "__NVPTX__ __PTX__ __NV_CL_C_VERSION __CUDA__ __CUDA_ARCH__ __AMD__ __AMDGCN__ __AMDGPU__ \
    __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__ __SPIR__ __SPIR32__ __SPIR64__ __SPIRV__ __x86_64__ __i386__ __arm__ \
    __aarch64__ __APPLE__ __MACH__ __linux__ __unix__ __ANDROID__ __MINGW32__ linux unix WIN32 _WIN32 _WIN64 _MSC_VER __LP64__ \
    __clang__ __ENDIAN_LITTLE__ __EMBEDDED_PROFILE__ __OPENCL_C_VERSION__ __FAST_RELAXED_MATH__ CL_VERSION_2_0 CL_VERSION_3_0 \
    FP_FAST_FMA FP_FAST_FMAF FP_ILOGB0 FP_ILOGBNAN HUGE_VAL NULL";
const PREFIXES_OF_THE_TARGET: [&str; 5] = ["__gfx", "__GFX", "POCL_", "DBL_", "M_"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sorted {
    pub queried: BTreeSet<String>,
    pub of_the_target: Vec<String>,
}

/// Fails with a name that is of neither kind.
pub fn sort(names: Vec<String>, options: &[String]) -> Result<Sorted, String> {
    let standard = options
        .iter()
        .rev()
        .find(|option| option.starts_with("-cl-std="));
    let has_features = standard.is_some_and(|option| option == "-cl-std=CL3.0");
    let mut sorted = Sorted::default();
    sorted.queried.insert(DOUBLE.into());
    for name in names {
        let is_feature = name.starts_with("__opencl_c_");
        let is_extension = name.starts_with("cl_") || name.starts_with("cles_");
        if is_extension || name == IMAGES || name == VERSION || is_feature && has_features {
            sorted.queried.insert(name);
            continue;
        }
        if is_feature {
            // Before OpenCL C 3.0, a compiler defines only those that follow from doubles and images.
            sorted.queried.insert(IMAGES.into());
        } else if name.starts_with("HALF_")
            || name.ends_with("_H") && name.starts_with("M_")
            || name == "FP_FAST_FMA_HALF"
        {
            sorted.queried.insert(HALF.into());
        } else if !is_of_the_target(&name) {
            return Err(name);
        }
        sorted.of_the_target.push(name);
    }
    Ok(sorted)
}

fn is_of_the_target(name: &str) -> bool {
    OF_THE_TARGET.split(' ').any(|known| known == name)
        || PREFIXES_OF_THE_TARGET
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// A program whose kernels' names tell which of these macros a compiler defines, and as what.
pub fn probe(names: &BTreeSet<String>) -> String {
    let mut text = String::from("kernel void always(void) {}\n");
    for (index, name) in names.iter().enumerate() {
        if name == VERSION {
            for value in VERSIONS {
                let _ = writeln!(
                    text,
                    "#if {name} == {value}\nkernel void macro_{index}_is_{value}(void) {{}}\n#endif"
                );
            }
        } else {
            let _ = writeln!(
                text,
                "#ifdef {name}\nkernel void macro_{index}_is_1(void) {{}}\n#endif"
            );
        }
    }
    text
}

/// What a device must answer, from the names of the probe's kernels.
pub fn values(
    names: &BTreeSet<String>,
    kernels: &[String],
    device_version: Option<u32>,
) -> Vec<MacroValue> {
    let mut values = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let prefix = format!("macro_{index}_is_");
        let seen = kernels
            .iter()
            .find_map(|kernel| kernel.strip_prefix(&prefix));
        let value = match device_version {
            Some(version) if name == VERSION => Some(version.to_string()),
            _ => seen.map(String::from),
        };
        values.push(MacroValue {
            name: name.clone(),
            value,
        });
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(names: &str, options: &str) -> Result<(String, String), String> {
        let words = |text: &str| {
            text.split_whitespace()
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let sorted = sort(words(names), &words(options))?;
        Ok((
            Vec::from_iter(sorted.queried).join(" "),
            sorted.of_the_target.join(" "),
        ))
    }

    #[test]
    fn a_macro_is_queried_fixed_by_the_target_or_refused() {
        assert_eq!(
            sorted("__NVPTX__ cl_khr_subgroups HALF_MAX", ""),
            Ok((
                "cl_khr_fp16 cl_khr_fp64 cl_khr_subgroups".into(),
                "__NVPTX__ HALF_MAX".into()
            ))
        );
        assert_eq!(
            sorted("__opencl_c_pipes", "-cl-std=CL3.0").unwrap().0,
            "__opencl_c_pipes cl_khr_fp64"
        );
        assert_eq!(
            sorted("__opencl_c_pipes", "").unwrap().0,
            "__IMAGE_SUPPORT__ cl_khr_fp64"
        );
        assert_eq!(
            sorted("M_PI __clang_major__", ""),
            Err("__clang_major__".into())
        );
    }
}
