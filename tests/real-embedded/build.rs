//! Declares the programs of the sets that `REAL_KERNELS` names, each from its unchanged file.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-env-changed=REAL_KERNELS");
    let sets = env::var("REAL_KERNELS").unwrap_or_default();
    let (mut build, mut modules, mut table) =
        (clbake_build::Build::new(), String::new(), String::new());
    for (index, program) in sets
        .split_terminator(',')
        .flat_map(real_kernels::programs)
        .enumerate()
    {
        let defines: String = program
            .defines
            .iter()
            .map(|(name, value)| format!("{name:?}: {value:?},"))
            .collect();
        let (file, options) = (&program.file, &program.options);
        let declaration = format!(
            "mod p{index} {{ sources: [{file:?}], defines: {{ {defines} }}, options: {options:?} }}"
        );
        // Some of piglit's programs have no kernel, on purpose.
        writeln!(
            modules,
            "clbake::cl_program! {{ #[allow(deprecated)] {declaration} }}"
        )
        .unwrap();
        writeln!(
            table,
            "({file:?}, p{index}::PROGRAM, |program| p{index}::Kernels::new(program).map(drop)),"
        )
        .unwrap();
        build = build.declare(declaration);
    }
    let code = format!("{modules} static PROGRAMS: &[Real] = &[{table}];");
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap()).join("programs.rs"),
        code,
    )
    .unwrap();
    build.precompile();
}
