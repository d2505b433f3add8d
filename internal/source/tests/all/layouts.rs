//! Random structs, pragmas and attributes, against clang's sizes, alignments and offsets.
//!
//! `LAYOUT_SECONDS=600` runs it for that long, from the seed `LAYOUT_SEED`.

use crate::clang;
use clbake_source::{Type, TypeCheck};
use fastrand::Rng;
use std::fmt::Write;
use std::time::{Duration, Instant};

const PROGRAMS_IN_CI: u64 = 30;
const STRUCTS_PER_PROGRAM: usize = 12;

const SCALARS: [&str; 10] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double",
];
const OTHER_SPELLINGS: [&str; 6] = [
    "bool",
    "signed char",
    "unsigned",
    "long int",
    "unsigned short int",
    "const float",
];

struct Generator {
    rng: Rng,
    text: String,
    /// The types so far, and whether an array of each is allowed.
    types: Vec<(String, bool)>,
    names: usize,
}

impl Generator {
    fn one_in(&mut self, count: usize) -> bool {
        self.rng.usize(..count) == 0
    }

    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn alignment(&mut self) -> &'static str {
        self.pick(&[
            "1",
            "2",
            "4",
            "8",
            "16",
            "32",
            "64",
            "TWO",
            "1 << 3",
            "sizeof(float3)",
            "2 * FOUR",
        ])
    }

    fn attributes(&mut self, one_in: usize) -> String {
        if !self.one_in(one_in) {
            return String::new();
        }
        let align = self.alignment();
        let list = match self.rng.usize(..6) {
            0 | 1 => "packed".into(),
            2 => format!("aligned({align})"),
            3 => format!("__aligned__({align}), unused"),
            4 => format!("packed, aligned({align})"),
            _ => format!(
                "aligned({align}))) __attribute__((aligned({})",
                self.alignment()
            ),
        };
        format!(" __attribute__(({list})) ")
    }

    fn pragma(&mut self, one_in: usize) -> String {
        if !self.one_in(one_in) {
            return String::new();
        }
        let limit = self.pick(&["1", "2", "4", "8", "16", "0", "3", "32", "TWO", "0x4", "2u"]);
        let operands = self.pick(&[
            "@",
            "",
            "push",
            "push, @",
            "push, @",
            "pop",
            "pop",
            "pop, @",
            "push, a",
            "push, a, @",
            "push, b, @",
            "pop, a",
            "pop, b, @",
            "show",
            "push,",
            "push @",
            "@, push",
        ]);
        let pragma = format!("pack({})", operands.replace('@', limit));
        if self.one_in(4) {
            format!(" _Pragma(\"{pragma}\") ")
        } else {
            format!("\n#pragma {pragma}\n")
        }
    }

    fn field_type(&mut self, depth: usize) -> (String, bool) {
        match self.rng.usize(..10) {
            0..=3 => (self.pick(&SCALARS).into(), true),
            4 => (self.pick(&OTHER_SPELLINGS).into(), true),
            5 | 6 => (
                format!(
                    "{}{}",
                    self.pick(&SCALARS),
                    self.pick(&["2", "3", "4", "8", "16"])
                ),
                true,
            ),
            7 if depth < 3 => {
                let tag = if self.one_in(2) {
                    self.name("n")
                } else {
                    String::new()
                };
                (self.aggregate(&tag, depth + 1), true)
            }
            _ => self.types[self.rng.usize(..self.types.len())].clone(),
        }
    }

    fn declarator(&mut self, may_be_array: bool) -> String {
        let mut text = self.name("f");
        while may_be_array && self.one_in(4) {
            let length = self.pick(&[
                "1",
                "2",
                "3",
                "TWO + 1",
                "FOUR",
                "sizeof(short)",
                "~0u >> 30",
                "-1 < 0u ? 2 : 1",
            ]);
            let _ = write!(text, "[{length}]");
        }
        text + &self.attributes(8)
    }

    fn aggregate(&mut self, tag: &str, depth: usize) -> String {
        let keyword = if self.one_in(5) { "union" } else { "struct" };
        let mut text = format!("{keyword} {}{tag} {{ ", self.attributes(8));
        for _ in 0..self.rng.usize(1..5) {
            text += &self.pragma(25);
            text += &self.attributes(20);
            if depth < 3 && self.one_in(12) {
                text += &self.aggregate("", depth + 1);
            } else {
                let (ty, may_be_array) = self.field_type(depth);
                let _ = write!(
                    text,
                    "{ty} {}{}",
                    self.attributes(20),
                    self.declarator(may_be_array)
                );
                if self.one_in(6) {
                    let _ = write!(
                        text,
                        ", {}{}",
                        self.attributes(20),
                        self.declarator(may_be_array)
                    );
                }
            }
            text += "; ";
        }
        format!("{text}}}{}", self.attributes(6))
    }

    /// A typedef that may change the alignment, after which an array is not allowed.
    fn alias(&mut self) {
        let (ty, may_be_array) = self.field_type(3);
        let name = self.name("t");
        let (before, after) = (self.attributes(8), self.attributes(2));
        let length = if may_be_array && self.one_in(5) {
            "[3]"
        } else {
            ""
        };
        let _ = writeln!(self.text, "typedef {before}{ty} {name}{length}{after};");
        self.types
            .push((name, may_be_array && before.is_empty() && after.is_empty()));
    }

    /// Defines a struct or union, and a kernel that takes it.
    fn definition(&mut self, index: usize) {
        let name = format!("s{index}");
        let pragma = self.pragma(3);
        let _ = match self.rng.usize(..8) {
            0 => writeln!(self.text, "void function{index}(void) {{ {pragma} }}"),
            _ => writeln!(self.text, "{pragma}"),
        };
        if self.one_in(2) {
            self.alias();
        }
        let spelled = if self.one_in(2) {
            let aggregate = self.aggregate("", 0);
            let _ = writeln!(self.text, "typedef {aggregate} {name};");
            name
        } else {
            let aggregate = self.aggregate(&name, 0);
            let keyword = aggregate.split(' ').next().unwrap();
            if self.one_in(5) {
                let attributes = self.attributes(2);
                let _ = writeln!(self.text, "{keyword} {attributes}{name};");
            }
            let ignored = self.attributes(10);
            let _ = writeln!(self.text, "{ignored}{aggregate};");
            format!("{keyword} {name}")
        };
        let _ = writeln!(self.text, "kernel void k{index}(global {spelled} *a) {{}}");
        self.types.push((spelled, true));
    }
}

fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        text: "#define TWO 2\nenum numbers { FOUR = 4 };\n".into(),
        types: vec![("enum numbers".into(), true)],
        names: 0,
    };
    for index in 0..STRUCTS_PER_PROGRAM {
        generator.definition(index);
    }
    generator.text
}

/// Returns how many structs were compared.
fn compare(seed: u64) -> usize {
    let text = program(seed);
    let spliced = crate::splice(&text, &[]).unwrap();
    let check = TypeCheck::new(&spliced, &[], &[]);
    let signatures = check.signatures();
    // These do not lean on the assertions that clbake writes itself, which follow them.
    let mut assertions = String::new();
    for kernel in &signatures.kernels {
        let name = kernel.args[0].type_name.trim_end_matches('*');
        let (Type::Aggregate(key), _) = kernel.args[0].ty.innermost() else {
            panic!("seed {seed}: {name} has no layout in\n{text}");
        };
        let aggregate = &signatures.aggregates[key];
        let mut claims = vec![
            format!("sizeof({name}) == {}", aggregate.size),
            format!("__alignof__({name}) == {}", aggregate.align),
        ];
        for field in aggregate
            .fields
            .iter()
            .filter(|field| !field.name.is_empty())
        {
            claims.push(format!(
                "__builtin_offsetof({name}, {}) == {}",
                field.name, field.offset
            ));
        }
        for claim in claims {
            let _ = writeln!(assertions, "_Static_assert({claim}, \"\");");
        }
    }
    let whole = check.text().replacen(
        spliced.text(),
        &format!("{}{assertions}", spliced.text()),
        1,
    );
    if let Err(log) = clang::compile(&whole, &["-w", "-ferror-limit=2"]) {
        panic!("seed {seed}:\n{text}\n{log}");
    }
    signatures.kernels.len()
}

#[test]
fn random_structs_are_laid_out_as_clang_lays_them_out() {
    let number = |name: &str| std::env::var(name).map_or(0, |text| text.parse::<u64>().unwrap());
    let first_seed = number("LAYOUT_SEED");
    let end = Instant::now() + Duration::from_secs(number("LAYOUT_SECONDS"));
    let mut programs = 0;
    while programs < PROGRAMS_IN_CI || Instant::now() < end {
        assert_eq!(compare(first_seed + programs), STRUCTS_PER_PROGRAM);
        programs += 1;
    }
    println!("{programs} programs of {STRUCTS_PER_PROGRAM} structs each agree with clang");
}
