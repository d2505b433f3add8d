//! What builds and commands make of `tune`.

use crate::command::clbake;
use crate::offline::with_compilers;
use clbake_tests::Driver::{Oclgrind, Pocl};
use clbake_tests::{Consumer, Run};

const KERNEL: &str = "
#if TILE == 3
#error no tile of three
#endif
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void answer(global int *out) {
    local int tile[TILE];
    tile[out[0] % TILE] = 42;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0) + 8] = tile[out[1] % TILE] + (TILE == 2) TYPO;
}
";

const TEST: &str = "
#[test]
fn tunes() -> Result<(), clbake::Error> {
    let gpu = clbake::Gpu::open()?;
    let out = &gpu.zeros(16)?;
    let run = |gpu: &clbake::Gpu, kernels: &p::Kernels| unsafe {
        kernels.answer.launch(gpu, clbake::Grid::new([1]), p::AnswerArgs { out })
    };
    clbake::Tuner::new(&gpu, p::PROGRAM).best(out, run).map(drop)
}
";

fn declare(user: &Consumer, rows: &str, typo: &str) {
    let fields =
        format!("sources: [\"kernels/main.cl\"], tune: [{rows}], defines: {{ TYPO: {typo:?} }}");
    user.write("kernels/main.cl", KERNEL);
    user.main(
        &format!("clbake::cl_program! {{ mod p {{ {fields} }} }} {TEST}"),
        "println!(\"{:?}\", p::PROGRAM.load(&clbake::Gpu::open().unwrap()));",
    );
}

#[test]
fn offline_targets_pass_over_a_candidate_in_silence_and_need_one() {
    let user = Consumer::new("tuned-offline");
    user.manifest(
        "[package.metadata.clbake]\ntargets = [\"amd:gfx1100\", \"intel:tgllp\", \"nvidia:sm_86\"]",
    );
    let command = |arguments: &str| with_compilers(clbake(&user, &[], arguments));
    let too_large = "{ TILE: [3, 100000], GROUP: 1 }, { TILE: 1, GROUP: 2048 }";
    declare(&user, &format!("{too_large}, {{ TILE: 1, GROUP: 1 }}"), "");
    command("build")
        .env("CLBAKE_PRECOMPILE", "require")
        .succeeds()
        .lacks("warning");
    let inspect = format!("inspect {}", user.executable().display());
    command(&inspect)
        .succeeds()
        .has("`p` has 4 candidates, whose code takes")
        .has("0 B  GROUP=1, TILE=3");

    declare(&user, too_large, "");
    command("build").fails().has("where 1024 is the limit");
    declare(&user, "{ TILE: [1, 2], GROUP: 1 }", "+ missing");
    command("build")
        .fails()
        .has("undeclared identifier 'missing'");
}

#[test]
fn cargo_clbake_test_runs_every_candidate_and_fails_on_one_that_disagrees() {
    let user = Consumer::new("tuned-tests");
    declare(&user, "{ TILE: [3, 1, 4, 2, 100000], GROUP: 1 }", "");
    clbake(&user, &[Pocl, Oclgrind], "test")
        .fails()
        .has("disagree with the reference, GROUP=1, TILE=1:\n  GROUP=1, TILE=2\n")
        .lacks("no test loaded");
}

#[test]
fn a_baked_dropout_is_excused_and_a_candidate_that_was_never_baked_is_owed() {
    let user = Consumer::new("tuned-baked");
    user.manifest("[package.metadata.clbake]\ntargets = [\"nvidia:sm_86\"]");
    let without_compilers = |arguments: &str| clbake(&user, &[], arguments);
    declare(&user, "{ TILE: [3, 100000, 1], GROUP: 1 }", "");
    with_compilers(clbake(&user, &[], "bake"))
        .succeeds()
        .lacks("warning");
    without_compilers("bake --check")
        .succeeds()
        .lacks("warning");
    without_compilers("build").succeeds().lacks("warning");

    declare(&user, "{ TILE: [3, 100000, 1, 4], GROUP: 1 }", "");
    without_compilers("bake --check")
        .fails()
        .has("TILE=4")
        .lacks("TILE=100000");
    without_compilers("build").fails().has("TILE=4");
}
