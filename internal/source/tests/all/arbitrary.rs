//! Any input gets an answer or a refusal: no panic, and no hang.

use crate::{signatures, tokens_with};
use clbake_source::{Assumptions, TypeCheck, read_exports};
use fastrand::Rng;

const PIECES: &str = "\n#define |\n#undef |\n#if |\n#ifdef |\n#elif |\n#else\n|\n#endif\n|\n#include |\n#pragma once\n|\
    \n#pragma pack(|\n#line |\"h\"|<h>|__has_include(|defined |_Pragma(|A|B|A(|B(x)|A(x,...) |x|__VA_ARGS__|__VA_OPT__(|#|##|\
    (|)|[|]|{|}|,|;|*|=|?|:|/|-|<<|0|1|99999999999999999999|'|'\\x|\"|\\|\\\n|/*|*/|//|\n| |é|kernel void k(|) {}|global |\
    int |float3 |typedef |struct |union |enum |sizeof(|__attribute__((|aligned(|packed|cl_khr_fp64|__LINE__";

fn soup(rng: &mut Rng) -> String {
    soup_of(rng, 60)
}

fn soup_of(rng: &mut Rng, longest: usize) -> String {
    let pieces: Vec<&str> = PIECES.split('|').collect();
    (0..rng.usize(..longest))
        .map(|_| pieces[rng.usize(..pieces.len())])
        .collect()
}

#[test]
fn arbitrary_bytes_are_read_or_refused() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let bytes: Vec<u8> = (0..rng.usize(..100)).map(|_| rng.u8(..)).collect();
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(signatures(&text).is_err(), bytes.contains(&0), "{text:?}");
    }
}

#[test]
fn whatever_is_read_can_be_asserted_and_exported() {
    let mut rng = Rng::with_seed(3);
    let mut with_claims = 0;
    for _ in 0..1000 {
        let [before, fields, parameters] = [60, 4, 4].map(|longest| soup_of(&mut rng, longest));
        let text = format!(
            "{before}\n; struct s {{ int a; {fields} }}; kernel void k(global struct s *a {parameters}) {{}}"
        );
        let Ok(program) = crate::splice(&text, &[]) else {
            continue;
        };
        let check = TypeCheck::new(&program, &[], &[]);
        assert!(check.text().starts_with(program.text()));
        with_claims += usize::from(check.text() != program.text());
        let names = ["A", "B", "s"].map(String::from);
        if let Ok(exports) = read_exports(&program, &Assumptions::default(), &names) {
            assert_eq!(exports.items.len(), names.len());
        }
    }
    assert!(with_claims > 10, "only {with_claims} programs had a kernel");
}

#[test]
fn whatever_a_program_says_no_include_reaches_the_driver() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..4000 {
        let (text, headers) = (soup(&mut rng), [("h".into(), soup(&mut rng))]);
        let answers = (tokens_with(&text, &headers), signatures(&text));
        for refusal in [answers.0.err(), answers.1.err()].into_iter().flatten() {
            assert!(
                refusal.to_string().contains("-->"),
                "{refusal} has no place: {text:?}"
            );
        }
        // Splicing again, with no header to find, would turn any include that is left into an error.
        if let Ok(spliced) = crate::splice(&text, &headers) {
            let errors = |text: &str| text.matches("#error").count();
            assert_eq!(
                errors(crate::splice(spliced.text(), &[]).unwrap().text()),
                errors(spliced.text()),
                "{text:?} {headers:?}"
            );
        }
    }
}
