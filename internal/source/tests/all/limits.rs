use crate::{signatures, splice, tokens_with};

fn chain(length: usize, text: impl Fn(usize) -> String) -> Vec<(String, String)> {
    let header = |index| {
        (
            format!("{index}.h"),
            if index + 1 < length {
                text(index + 1)
            } else {
                "end".into()
            },
        )
    };
    (0..length).map(header).collect()
}

const FIRST: &str = "#include \"0.h\"";

#[test]
fn includes_nest_200_deep_and_no_deeper() {
    let next = |index| format!("#include \"{index}.h\"");
    assert_eq!(tokens_with(FIRST, &chain(200, next)).unwrap(), "end");
    let refusal = tokens_with(FIRST, &chain(201, next))
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("nested more than 200 deep") && refusal.contains("199.h:1"),
        "{refusal}"
    );
}

#[test]
fn guarded_headers_that_include_each_other_twice_stay_small() {
    let twice = |index| {
        format!(
            "#ifndef G{index}\n#define G{index}\n#include \"{index}.h\"\n#include \"{index}.h\"\n#endif"
        )
    };
    assert!(splice(FIRST, &chain(100, twice)).unwrap().text().len() < 50_000);
}

#[test]
fn unguarded_headers_that_multiply_are_refused_before_they_are_written_out() {
    let twice = "#include \"@.h\"\n#include \"@.h\"\n";
    let with_macros =
        "#undef N\n#define N @\n#include <@.h>\n#if N\nx\n#endif\n#include \"./@.h\"\n";
    let with_text = format!("{}\n{twice}", "x".repeat(1000));
    let on_some_devices = "#ifdef cl_khr_fp64\n#include \"0.h\"\n#endif";
    for (main, length, text) in [
        (FIRST, 40, twice),
        (FIRST, 40, with_macros),
        (FIRST, 20, &with_text),
        (on_some_devices, 40, twice),
    ] {
        let headers = chain(length, |index| text.replace('@', &index.to_string()));
        let refusal = splice(main, &headers).unwrap_err().to_string();
        // Only the forecast knows which header is to blame.
        assert!(
            refusal.contains("add up to more than") && refusal.contains("include guards"),
            "{refusal}"
        );
    }
    let says_once_last = |index: usize| {
        let padding = "#undef PAD\n".repeat(200);
        format!("{padding}{}ONCE\n", twice.replace('@', &index.to_string()))
    };
    let main = format!("#define ONCE _Pragma(\"once\")\n{FIRST}");
    assert_eq!(
        tokens_with(&main, &chain(40, says_once_last)).unwrap(),
        "end end"
    );
    let within_limits = chain(13, |index| twice.replace('@', &index.to_string()));
    let spliced = splice(FIRST, &within_limits).unwrap();
    assert_eq!(spliced.text().matches("end\n").count(), 1 << 12);
}

/// Only the forecast names a header, so none of these was written out.
#[test]
fn includes_that_multiply_under_conditions_or_by_macros_are_foreseen() {
    let twice = |once: &str| once.repeat(2);
    let padding = "#undef PAD\n".repeat(300);
    let guarded = "#ifndef G@\n#define G@\n#ifdef cl_a@\n#include \"@.h\"\n#endif\n\
        #ifdef cl_b@\n#include \"@.h\"\n#endif\n#endif\n";
    let texts = [
        twice("#if 1\n#include \"@.h\"\n#endif\n"),
        twice("#ifndef NEVER\n#include \"@.h\"\n#endif\n"),
        twice("#if __OPENCL_VERSION__ > @\n#include \"@.h\"\n#endif\n"),
        twice("#if __has_include(\"@.h\")\n#include \"@.h\"\n#endif\n"),
        twice("#undef NEXT\n#define NEXT \"@.h\"\n#include NEXT\n"),
        twice("#define TEXT(x) #x\n#include TEXT(@.h)\n"),
        twice(&format!("#if 1\n{padding}#include \"@.h\"\n#endif\n")),
        "#if 1\n#include \"@.h\"\n#endif\n".repeat(100),
        guarded.into(),
    ];
    let mut programs = Vec::new();
    for text in texts {
        programs.push(chain(40, |index| text.replace('@', &index.to_string())));
    }
    programs.push(counted_recursion(30));
    for headers in programs {
        let refusal = splice(FIRST, &headers).unwrap_err().to_string();
        assert!(refusal.contains("is included again and again"), "{refusal}");
    }
}

/// A header that includes itself twice, until a counter that two other headers step is at `depth`.
fn counted_recursion(depth: i32) -> Vec<(String, String)> {
    let step = |by: i32| {
        let mut text = String::from("#if 0\n");
        for value in 0..=depth {
            text += &format!("#elif N == {value}\n#undef N\n#define N {}\n", value + by);
        }
        text + "#endif\n"
    };
    let again = format!(
        "#if N < {depth}\n#include \"up.h\"\n#include \"1.h\"\n#include \"1.h\"\n#include \"down.h\"\n#else\nend\n#endif\n"
    );
    vec![
        ("0.h".into(), "#define N 0\n#include \"1.h\"\n".into()),
        ("1.h".into(), again),
        ("up.h".into(), step(1)),
        ("down.h".into(), step(-1)),
    ]
}

#[test]
fn many_copies_within_the_limits_pass_the_forecast() {
    let ends = |main: &str, headers: &[(String, String)]| {
        tokens_with(main, headers).unwrap().matches("end").count()
    };
    assert_eq!(ends(FIRST, &counted_recursion(7)), 1 << 7);
    let twice = |index| format!("#if 1\n#include \"{index}.h\"\n#endif\n").repeat(2);
    assert_eq!(ends(FIRST, &chain(12, twice)), 1 << 11);

    // Were all as large as the first six, they would pass the limit.
    let mut headers = chain(10, twice);
    let switch = format!("#if LARGE\n{FIRST}\n#endif\n");
    headers.push(("switch.h".into(), switch));
    let include = "#include \"switch.h\"\n";
    let (large, small) = (include.repeat(6), include.repeat(1000));
    let main = format!("#define LARGE 1\n{large}#undef LARGE\n#define LARGE 0\n{small}");
    assert_eq!(ends(&main, &headers), 6 << 9);
}

#[test]
fn a_cycle_is_refused_unless_a_guard_or_a_counter_ends_it() {
    let with = |text: &str| tokens_with(FIRST, &[("0.h".into(), text.replace('@', FIRST))]);
    assert!(
        with("x\n@")
            .unwrap_err()
            .to_string()
            .contains("include cycle: `0.h`")
    );
    assert_eq!(with("#pragma once\nx\n@").unwrap(), "x");
    assert_eq!(
        with("#ifndef AGAIN\n#define AGAIN\n@\nouter\n#else\ninner\n#endif").unwrap(),
        "inner outer"
    );
}

#[test]
fn a_runaway_macro_is_refused_at_its_use() {
    let doubling: String = (1..60)
        .map(|level| format!("#define M{level} M{0} M{0}\n", level - 1))
        .collect();
    let nested = format!("#define F(x) x\n{}1{}", "F(".repeat(300), ")".repeat(300));
    for (text, name, place) in [
        (doubling + "M59", "`M59`", "main.cl:60"),
        (nested, "`F`", "main.cl:2"),
    ] {
        let refusal = signatures(&text).unwrap_err().to_string();
        assert!(
            refusal.contains("runaway") && refusal.contains(name) && refusal.contains(place),
            "{refusal}"
        );
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(5000), close.repeat(5000));
    let texts = [
        format!("#if {}\n#endif", deep("(", ")")),
        format!("#if {}\n#endif", deep("-", "")),
        deep("#if 1\n", "\n#endif"),
        format!("typedef {};", deep("struct {", "} a;")),
        format!("typedef int {}a;", "*".repeat(5000)),
        format!("typedef int {};", deep("(", ")")),
    ];
    for text in texts {
        assert_eq!(
            signatures(&(text + "\n; kernel void k(int a) {}"))
                .unwrap()
                .kernels[0]
                .args
                .len(),
            1
        );
    }
}

#[test]
fn guarded_headers_that_each_include_all_later_ones_are_spliced_once() {
    for guard in ["G@", "__G@__", "_G@_H 0x@"] {
        let all_later = |next: usize| {
            let includes: String = (next..30)
                .map(|index| format!("#include \"{index}.h\"\n"))
                .collect();
            let guard = guard.replace('@', &next.to_string());
            let name = guard.split(' ').next().unwrap();
            format!("#ifndef {name}\n#define {guard}\n{includes}body\n#endif")
        };
        let spliced = splice(FIRST, &chain(30, all_later)).unwrap();
        assert_eq!(spliced.text().matches("body").count(), 29, "{guard}");
    }
}

#[test]
fn a_cycle_that_only_the_device_can_end_does_not_multiply_without_bound() {
    let again =
        |index| format!("#if cl_a{index}(__COUNTER__)\n#define A{index}\n{FIRST}\n#endif\n");
    let header: String = (0..12).map(again).collect();
    let spliced = splice(FIRST, &[("0.h".into(), header)]).unwrap();
    assert!(spliced.text().contains("include cycle") && spliced.text().len() < 10 << 20);
}
