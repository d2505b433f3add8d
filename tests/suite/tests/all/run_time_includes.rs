//! `__has_include` of a name that only the running program knows.

use clbake::Builder;
use clbake_tests::Driver::Oclgrind;
use clbake_tests::{Consumer, Gpu, Run, in_child};
use std::fs;

const ASK: &str = "#if __has_include(NAME)\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n";

#[test]
fn asking_for_a_header_that_was_not_embedded_is_an_error() {
    let user = Consumer::new("asking");
    let skippable = format!("#if SKIP\n#define VALUE 3\n#else\n{ASK}#endif\n");
    user.write("kernels/outer.h", skippable);
    for name in ["listed.h", "unlisted.h"] {
        user.write(&format!("kernels/{name}"), "");
    }
    let declaration = r#"clbake::cl_program! { mod p {
        sources: ["kernels/main.cl"], defines: { NAME: "\"missing.h\"", SKIP: 0 }, headers: ["listed.h"],
    } }"#;
    let body = r#"
        let asking = |name: &str| p::PROGRAM.define("NAME", format!("{name:?}"));
        match &*std::env::args().nth(1).unwrap() {
            "other-define" => report(p::PROGRAM.define("OTHER", 1)),
            "skipped" => report(asking("unlisted.h").define("SKIP", 1)),
            "given" => report(asking("given.h").header("given.h", "")),
            "more-source" => report(asking("unlisted.h").source("// more")),
            "whole-question" => report(p::PROGRAM.define("SKIP", "__has_include(\"unlisted.h\")")),
            "record" => println!("{:?}", asking("unlisted.h").record("recorded")),
            name => report(asking(name)),
        }"#;
    user.main(declaration, body);
    user.build(&[Oclgrind]).succeeds();
    let run = |case| user.run(Oclgrind).arg(case).succeeds();
    for case in ["unlisted.h", "more-source", "whole-question", "record"] {
        run(case)
            .has("outer.h:")
            .has("whether `unlisted.h` exists")
            .has("`headers`");
    }
    run("missing.h").has("Embedded 2");
    run("other-define").has("Source 2");
    run("listed.h").has("Source 1");
    run("given").has("Source 1");
    run("skipped").has("Source 3");
}

#[test]
fn generated_text_cannot_ask_for_a_file_that_is_no_part_of_the_key() {
    in_child(&[Oclgrind], &[], |scratch| {
        let gpu = Gpu::first();
        fs::write(scratch.join("tuning.h"), "").unwrap();
        let generated = || format!("{ASK}{}", crate::ANSWER);
        let builder = Builder::new("asking")
            .define("NAME", "<tuning.h>")
            .source_on_miss(generated);
        let on_disk = builder.clone().include_dir(scratch).load(&gpu.context);
        let message = on_disk.unwrap_err().to_string();
        assert!(message.contains("whether `tuning.h` exists"), "{message}");
        builder.header("other.h", "").load(&gpu.context).unwrap();
    });
}
