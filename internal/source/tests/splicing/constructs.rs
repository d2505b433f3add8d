//! One test for each kind of construct that a splicer can get wrong without anyone noticing.

use crate::{gather, preprocess, scratch};
use clbake_source::{Defines, Input, Inputs, Tree};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

/// Files on disk, among them `main.cl`.
struct Files {
    root: PathBuf,
}

impl Files {
    fn new(test: &str) -> Self {
        let files = Self {
            root: scratch(test),
        };
        files.write("inc/v.h", "v");
        files
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join("files").join(name)
    }

    fn tree(&self, main: &str) -> Result<Tree, String> {
        self.write("main.cl", main);
        let inputs = Inputs {
            root: Some(self.path("")),
            sources: vec![Input::Path("main.cl".into())],
            include_dirs: vec!["inc".into()],
            ..Inputs::default()
        };
        gather(&inputs, &Defines::default()).map_err(|refusal| refusal.to_string())
    }

    /// What a device with these macros makes of the spliced string, in a folder with no headers.
    fn on_device(&self, main: &str, macros: &[&str]) -> Result<String, String> {
        let spliced = self.tree(main)?.splice(&Defines::default());
        fs::write(
            self.root.join("spliced.cl"),
            spliced.map_err(|refusal| refusal.to_string())?.text(),
        )
        .unwrap();
        words(&self.root, "spliced.cl", macros)
    }

    /// Asserts that both the files and the spliced string give `expected`.
    #[track_caller]
    fn give(&self, main: &str, macros: &[&str], expected: &str) {
        assert_eq!(
            self.on_device(main, macros).as_deref(),
            Ok(expected),
            "{main}"
        );
        assert_eq!(
            words(&self.path(""), "main.cl", macros).as_deref(),
            Ok(expected),
            "{main}"
        );
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}

fn words(folder: &Path, file: &str, macros: &[&str]) -> Result<String, String> {
    let mut options: Vec<String> = macros.iter().map(|name| format!("-D{name}")).collect();
    options.push("-Iinc".into());
    Ok(preprocess(folder, file, &options)?.join(" "))
}

#[test]
fn a_header_is_left_out_only_where_it_is_in_on_every_device() {
    let files = Files::new("guards");
    files.write("g.h", "#ifndef G\n#define G\ng\n#endif");
    let outer =
        |guard: &str| format!("#ifndef {guard}\n#define {guard} 1\n#include \"g.h\"\n#endif");
    let main = "#include \"outer.h\"\nx\n#include \"g.h\"";
    for guard in ["M_PI_F", "cl_khr_fp16", "__IMAGE_SUPPORT__"] {
        files.write("outer.h", outer(guard));
        files.give(main, &[guard], "x g");
        files.give(main, &[], "g x");
    }
    // No name tells that a driver defines this one, so here the string can only refuse.
    files.write("outer.h", outer("OUTER_H"));
    assert!(
        files
            .on_device(main, &["OUTER_H"])
            .unwrap_err()
            .contains("left out `g.h`")
    );

    let restored =
        "#pragma push_macro(\"G\")\n#include \"g.h\"\n#pragma pop_macro(\"G\")\n#include \"g.h\"";
    files.give(restored, &[], "g g");
}

#[test]
fn once_counts_in_any_spelling_and_only_from_where_it_stands() {
    let files = Files::new("once");
    let twice = "#define ONCE _Pragma(\"once\")\n#include \"o.h\"\n#include \"o.h\"";
    for header in ["o _Pragma(\"once\")", "ONCE\no"] {
        files.write("o.h", header).give(twice, &[], "o");
    }
    let late = "#ifndef AGAIN\n#define AGAIN\n#include \"o.h\"\n#endif\n#pragma once\no";
    files.write("o.h", late).give(twice, &[], "o o");
    files.write("o.h", "#pragma once\n#ifndef G\n#define G\no\n#endif");
    files.give(
        "#define G\n#include \"o.h\"\n#undef G\n#include \"o.h\"",
        &[],
        "",
    );
}

#[test]
fn an_elif_does_not_see_the_definitions_of_the_branch_before_it() {
    let main = "#define H <none.h>\n#if cl_a\n#define B\n#elif defined(B)\n#else\n#undef H\n#define H <v.h>\n#endif\n#include H";
    Files::new("elif").give(main, &[], "v");
}

#[test]
fn has_include_is_answered_behind_macros_and_for_the_file_that_asks() {
    let files = Files::new("has-include");
    files.write("sub/ask.h", "#define NEAR __has_include(\"ask.h\")");
    let ask = |condition: &str| format!("\n#if 0\n#elif {condition}\nyes\n#else\nno\n#endif");
    for (definitions, condition, expected) in [
        (
            "#define HAS __has_include",
            "HAS(<v.h>) && !HAS(\"w.h\")",
            "yes",
        ),
        (
            "#define TEXT(x) #x\n#define HAS(x) __has_include(TEXT(x.h))",
            "HAS(v) && defined cl_a",
            "yes",
        ),
        (
            "#define JOIN(a, b) a##b",
            "JOIN(__has_, include)(<v.h>)",
            "yes",
        ),
        (
            "#if cl_a\n#define HAS(x) !__has_include(x)\n#else\n#define HAS(x) 1\n#endif",
            "HAS(<v.h>)",
            "no",
        ),
        ("#include \"sub/ask.h\"", "NEAR", "no"),
    ] {
        files.give(
            &(definitions.to_string() + &ask(condition)),
            &["cl_a"],
            expected,
        );
    }
}

#[test]
fn has_include_with_angle_brackets_does_not_look_beside_a_header() {
    let files = Files::new("angled");
    files.write(
        "sub/math.h",
        "#if __has_include(<math.h>)\nyes\n#else\nno\n#endif",
    );
    files.give("#include \"sub/math.h\"", &[], "no");
}

#[test]
fn a_macro_that_an_operator_restores_is_left_to_the_driver() {
    let files = Files::new("restored");
    let restore = |first: &str, second: &str| {
        format!(
            "#define HAS(x) __has_include(x)\n#define X {first}\n_Pragma(\"push_macro(\\\"X\\\")\")\n\
             #undef X\n#define X {second}\n_Pragma(\"pop_macro(\\\"X\\\")\")\n"
        )
    };
    files.give(
        &(restore("1", "0") + "#if HAS(<v.h>) && X\nyes\n#endif"),
        &[],
        "yes",
    );
    for question in ["#include X", "#if HAS(X)\n#endif"] {
        assert!(
            files
                .on_device(&(restore("<v.h>", "<w.h>") + question), &[])
                .is_err()
        );
    }
}

#[test]
fn no_spelling_hides_an_include() {
    let files = Files::new("spellings");
    files.write("inc/it's/*.h", "v");
    for main in [
        "#warning a/*b\n#include <v.h>\n/**/",
        "#pragma mark a/*b\n#include <v.h>",
        "??=include <v.h>",
        "%\\\n:inc??/\nlu\\\x0c\nde <v.h>",
        "??' /*'\n*/ \n#include <.//v.h>",
        "#include <it's/*.h>\n/**/",
        "#pragma GCC dependency \"v.h\"\n#include <v.h>",
    ] {
        let expected = if main.starts_with("??'") { "^ v" } else { "v" };
        files.give(main, &[], expected);
    }
    // Clang reads these spaces as spaces when it compiles, but not under `-E`.
    assert_eq!(
        files.on_device("#\u{a0}include\u{2003}<v.h>", &[]).unwrap(),
        "v"
    );
    for main in [
        "#import <v.h>",
        "#embed <v.h>",
        "#__include_macros <v.h>",
        "#pragma clang module load v",
        "_Pragma(\"clang module load v\")",
    ] {
        assert!(
            files
                .on_device(main, &[])
                .unwrap_err()
                .contains("clbake does not support"),
            "{main}"
        );
    }
    let asked = files.on_device("#if __has_embed(<v.h>)\n#endif", &[]);
    assert!(asked.unwrap_err().contains("CLBAKE_CANNOT_ANSWER"));
}

#[test]
fn a_file_that_cannot_be_used_matters_only_if_it_is_reached() {
    let files = Files::new("unreached");
    files.write("wide.h", b"\xff\xfex\0");
    fs::File::create(files.path("huge.h"))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    for (name, cause) in [("wide.h", "UTF-16"), ("huge.h", "limit of 64 MB")] {
        let main = format!(
            "#if __has_include(\"{name}\")\nthere\n#endif\n#if cl_a\n#include \"{name}\"\n#endif"
        );
        files.give(&main, &[], "there");
        assert!(
            files
                .on_device(&main, &["cl_a"])
                .unwrap_err()
                .contains(cause)
        );
        let refusal = files.tree(&format!("#include \"{name}\"")).unwrap_err();
        assert!(
            refusal.contains(cause) && refusal.contains("main.cl:1"),
            "{refusal}"
        );
    }
}

#[test]
fn numbering_goes_on_from_the_users_own_line_directive() {
    let files = Files::new("line");
    let after = "\n#include <v.h>\n__LINE__ __FILE__";
    files.give(&format!("# 7 \"a.y\"{after}"), &[], "v 8 \"a.y\"");
    files.give(
        &format!("#define N 20\n#line N{after}"),
        &[],
        "v 21 \"main.cl\"",
    );
    let conditional = format!("#if cl_a\n#line 50 \"b\"\n#endif{after}");
    files.give(&conditional, &["cl_a"], "v 52 \"b\"");
    files.give(&conditional, &[], "v 5 \"main.cl\"");
}

#[test]
fn paths_lead_where_the_file_system_takes_them() {
    let files = Files::new("links");
    files
        .write("x.h", "near")
        .write("far/x.h", "far")
        .write("far/deep/up.h", "#include \"../x.h\"");
    symlink("far/deep", files.path("link")).unwrap();
    files.give("#include \"x.h\"\n#include \"link/up.h\"", &[], "near far");
    files.give(
        "#include \"link/../x.h\"\n#include \"x.h\"",
        &[],
        "far near",
    );
    files.write("inc/only/y.h", "").write("inc/x.h", "searched");
    files.give(
        "#include \"x.h\"\n#include \"only/../x.h\"",
        &[],
        "near searched",
    );

    files.write(
        "far/ask.h",
        "#include \"x.h\"\n#if __has_include(\"none/../ask.h\")\nwrong\n#endif",
    );
    files.give("#include \"link/../ask.h\"", &[], "far");

    files.write("once.h", "#pragma once\nonce");
    symlink("once.h", files.path("soft.h")).unwrap();
    fs::hard_link(files.path("once.h"), files.path("hard.h")).unwrap();
    files.give(
        "#include \"once.h\"\n#include \"soft.h\"\n#include \"hard.h\"",
        &[],
        "once",
    );
}

/// Each of `depth` guarded headers includes the next under two conditions, in which `@` is its number.
fn layers(files: &Files, depth: usize, conditions: [&str; 2]) -> &'static str {
    for index in 0..depth {
        let [first, second] =
            conditions.map(|condition| condition.replace('@', &index.to_string()));
        let next = format!("#include \"h{}.h\"", index + 1);
        let text = format!(
            "#ifndef H{index}\n#define H{index}\n{first}\n{next}\n#endif\nw{index}\n{second}\n{next}\n#endif\n#endif"
        );
        files.write(&format!("h{index}.h"), text);
    }
    files.write(&format!("h{depth}.h"), "");
    "#include \"h0.h\""
}

#[test]
fn headers_that_are_reached_by_many_paths_take_linear_room() {
    let files = Files::new("layers");
    for conditions in [
        ["#ifdef cl_a", "#if __B > 0"],
        ["#ifdef A@", "#if defined(B@)"],
    ] {
        let [small, large] = [20, 40].map(|depth| {
            let tree = files.tree(layers(&files, depth, conditions)).unwrap();
            tree.splice(&Defines::default()).unwrap().text().len()
        });
        assert!(
            large < small * 5 / 2 && large < 40 * 5000,
            "{conditions:?}: {small}, {large}"
        );
    }
    let main = layers(&files, 30, ["#ifdef cl_a", "#if __B > 0"]);
    let ascending: Vec<String> = (0..30).map(|index| format!("w{index}")).collect();
    let descending: Vec<String> = ascending.iter().rev().cloned().collect();
    files.give(main, &[], "w0");
    files.give(main, &["__B"], &ascending.join(" "));
    files.give(main, &["cl_a", "__B"], &descending.join(" "));
}

#[test]
fn more_paths_than_a_string_can_hold_are_refused() {
    let files = Files::new("too-many");
    let main = layers(&files, 15, ["#ifdef cl_a@", "#ifdef cl_b@"]);
    let refusal = files.on_device(main, &[]).unwrap_err();
    assert!(
        refusal.contains("more than 4096 paths") && refusal.contains(".h:"),
        "{refusal}"
    );
}
