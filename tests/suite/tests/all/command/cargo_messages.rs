//! `check --message-format=json`, as rust-analyzer runs it.

use super::{clbake, exits};
use clbake_tests::Driver::{self, Pocl};
use clbake_tests::{Consumer, Run, Said, target_dir};
use serde_json::Value;
use std::fs;

const FLAGS: &str = "--workspace --message-format=json-diagnostic-rendered-ansi --keep-going";

fn messages(said: &Said) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap();
    said.stdout.lines().map(parse).collect()
}

/// Each diagnostic that has a place, as `level file:line:column marked-text`.
#[track_caller]
fn marks(user: &Consumer, drivers: &[Driver], code: i32) -> Vec<String> {
    let mut command = clbake(user, drivers, &format!("check --quiet {FLAGS}"));
    command
        .arg("--manifest-path")
        .arg(user.scratch().join("Cargo.toml"));
    let all = messages(&exits(code, command));
    let last = all.last().unwrap();
    assert!(last["reason"] == "build-finished" && last["success"] == (code == 0));
    let mut marks = Vec::new();
    for message in &all {
        let diagnostic = &message["message"];
        let Some(span) = diagnostic["spans"].get(0) else {
            continue;
        };
        assert!(message["package_id"].as_str().unwrap().contains("marked"));
        assert_eq!(message["target"]["name"], "marked");
        assert!(!diagnostic["message"].as_str().unwrap().contains("-->"));
        let [level, file] =
            [&diagnostic["level"], &span["file_name"]].map(|text| text.as_str().unwrap());
        let [start, end] =
            ["byte_start", "byte_end"].map(|key| span[key].as_u64().unwrap() as usize);
        let text = fs::read_to_string(user.scratch().join(file)).unwrap();
        let (line, column) = (&span["line_start"], &span["column_start"]);
        marks.push(format!(
            "{level} {file}:{line}:{column} {}",
            &text[start..end]
        ));
    }
    marks.sort();
    marks
}

#[test]
fn each_error_and_warning_is_at_its_own_line_and_no_build_is_done_twice() {
    let user = Consumer::in_folder("marked", "a member");
    let workspace = "[workspace]\nmembers = [\"a member\"]\nresolver = \"3\"";
    fs::write(user.scratch().join("Cargo.toml"), workspace).unwrap();
    fs::rename(
        user.root.join("Cargo.lock"),
        user.scratch().join("Cargo.lock"),
    )
    .unwrap();

    // Cargo has nothing to do after the command, nor the command after Cargo.
    let is_all_fresh = |said: Said| {
        said.has("\"fresh\":true")
            .has(target_dir().join("debug").to_str().unwrap());
        said.lacks("\"fresh\":false").lacks("Compiling");
    };
    assert_eq!(marks(&user, &[Pocl], 0), [""; 0]);
    is_all_fresh(user.cargo(&[Pocl], &format!("check {FLAGS}")).succeeds());
    is_all_fresh(exits(
        0,
        clbake(&user, &[Pocl], "check --message-format json"),
    ));

    // A build script's warning, also when Cargo only repeats it.
    user.write("kernels/deep/inner.h", "#define VALUE 1\n#warning look\n");
    let warning = "warning a member/kernels/deep/inner.h:2:2 warning";
    assert_eq!(marks(&user, &[Pocl], 0), [warning]);
    assert_eq!(marks(&user, &[Pocl], 0), [warning]);

    user.set_value("1");
    let kernel = "\u{feff}// Größe\r\nkernel void answer(global int *out) {\r\n\t/* é */ out[0] = oops;\r\n    out[1] = worse;\r\n}\r\n";
    user.write("kernels/main.cl", kernel);
    let errors = [
        "error a member/kernels/main.cl:3:19 oops",
        "error a member/kernels/main.cl:4:14 worse",
    ];
    assert_eq!(marks(&user, &[Pocl], 1), errors);
    // With no device, a build would only warn.
    assert_eq!(marks(&user, &[], 1), errors);

    // The macro's own errors have no column.
    user.write("kernels/main.cl", "#include \"outer.h\"\n");
    user.write("kernels/outer.h", "\n  #include \"outer.h\" \n");
    let cycle = "error a member/kernels/outer.h:2:3 #include \"outer.h\"";
    assert_eq!(marks(&user, &[Pocl], 1), [cycle]);

    let inline = "clbake::cl_program! { mod p { sources: [inline(\"\n  kernel void k() { /* é */ nowhere; }\")] } }";
    user.main(inline, "");
    let in_literal = "error a member/src/main.rs:2:29 nowhere";
    assert_eq!(marks(&user, &[Pocl], 1), [in_literal]);

    user.write("src/main.rs", "fn main() { let _: u8 = true; }");
    assert_eq!(
        marks(&user, &[Pocl], 1),
        ["error a member/src/main.rs:1:25 true"]
    );

    exits(
        2,
        clbake(&user, &[], "check --message-format=json --no-such-flag"),
    )
    .has("--no-such-flag");
}
