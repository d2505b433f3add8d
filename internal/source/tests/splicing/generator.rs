//! Makes a random tree of headers, guards and conditionals, in all the spellings that clang takes.

use fastrand::Rng;
use std::fs;
use std::path::Path;

pub const INCLUDE_DIRS: [&str; 3] = ["inc", "next", "."];

/// Macros that a driver may define without clbake knowing. The last two also serve as guards.
pub const DEVICE_MACROS: [&str; 6] = ["cl_a", "__B", "PLAIN", "OTHER", "M_PI_F", "cl_khr_fp64"];

const PROGRAM_MACROS: [&str; 3] = ["X", "Y", "Z"];

const PRELUDE: &str = "#define TEXT(x) #x\n#define QUOTED(x) TEXT(x.h)\n#define JOIN(a, b) a##b\n\
    #define PRAGMA(x) _Pragma(#x)\n#define ONCE _Pragma(\"once\")\n";

pub struct RandomTree {
    /// One, or two that a driver would join.
    pub sources: Vec<String>,
    /// Path and bytes.
    pub headers: Vec<(String, Vec<u8>)>,
    pub defines: Vec<(String, String)>,
}

impl RandomTree {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(2..7);
        let mut generator = Generator {
            folders: (0..count)
                .map(|_| pick(&mut rng, &["", "", "inc/", "sub/deep/"]))
                .collect(),
            // Trees with few oddities are those in which the plain constructs meet most often.
            oddity: pick(&mut rng, &[0, 0, 3, 10, 30]),
            rng,
            first_later: 0,
            words: 0,
            pieces: Vec::new(),
        };
        generator.tree()
    }

    pub fn write(&self, root: &Path) {
        for folder in ["inc", "next", "sub/deep"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        std::os::unix::fs::symlink("sub/deep", root.join("link")).unwrap();
        for (path, bytes) in &self.headers {
            fs::write(root.join(path), bytes).unwrap();
        }
        for (index, source) in self.sources.iter().enumerate() {
            fs::write(root.join(format!("source{index}.cl")), source).unwrap();
        }
        fs::write(root.join("joined.cl"), self.sources.concat()).unwrap();
    }
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

struct Generator {
    rng: Rng,
    /// Of each header `h0.h`, `h1.h` and so on.
    folders: Vec<&'static str>,
    /// How often in a hundred a rare construct is taken.
    oddity: u32,
    /// The first header after the file being made. Earlier ones may close a cycle.
    first_later: usize,
    words: usize,
    /// The file being made, in pieces of whole lines.
    pieces: Vec<String>,
}

impl Generator {
    fn is_odd(&mut self) -> bool {
        self.rng.u32(..100) < self.oddity
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        pick(&mut self.rng, options)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.pieces.push(format!("{}\n", text.as_ref()));
    }

    fn tree(&mut self) -> RandomTree {
        self.line(PRELUDE);
        self.line("#define HEADER \"empty.h\"\n#define NUMBER 500");
        if self.oddity > 0 {
            self.line("#define HAS(x) __has_include(x)");
        }
        self.items(0, 9);
        self.line("X Y Z");
        let pieces = std::mem::take(&mut self.pieces);
        let whole = pieces.concat();
        // Joined by hand, two sources would have other line numbers.
        let sources = if self.rng.bool() && !whole.contains("__LINE__") {
            let (first, second) = pieces.split_at(self.rng.usize(..pieces.len()));
            vec![first.concat(), second.concat()]
        } else {
            vec![whole]
        };
        let mut headers = vec![
            ("empty.h".into(), Vec::new()),
            ("sub/empty.h".into(), b"above_the_link\n".into()),
            ("wide.h".into(), b"\xff\xfex\0".into()),
            (
                "inc/chain.h".into(),
                b"first\n#include_next <end.h>\n".into(),
            ),
            ("inc/end.h".into(), b"too_early\n".into()),
            ("next/end.h".into(), b"last\n".into()),
        ];
        for index in 0..self.folders.len() {
            let path = format!("{}h{index}.h", self.folders[index]);
            headers.push((path, self.header(index).into()));
        }
        let mut defines = Vec::new();
        for name in ["X", "PLAIN", "G1"] {
            if self.rng.u32(..5) == 0 {
                defines.push((name.into(), self.rng.u32(..3).to_string()));
            }
        }
        RandomTree {
            sources,
            headers,
            defines,
        }
    }

    fn header(&mut self, index: usize) -> String {
        self.first_later = index + 1;
        let mut guard = format!("G{index}");
        if self.is_odd() {
            guard = self.pick(&["M_PI_F", "cl_khr_fp64", "G0", "X"]).into();
        }
        let is_guarded = self.rng.u32(..3) > 0;
        if self.is_odd() {
            let once = self.pick(&["_Pragma(\"once\")", "ONCE", "PRAGMA(once)"]);
            self.line(once);
        } else if self.rng.u32(..4) == 0 {
            self.line("#pragma once");
        }
        if is_guarded {
            let test = self.pick(&["#ifndef @", "#ifndef @", "#if !defined(@)"]);
            self.line(test.replace('@', &guard));
            self.line(format!("#define {guard} 1"));
        }
        self.items(0, 6);
        if is_guarded {
            self.line("#endif");
        }
        if self.is_odd() {
            self.line("#pragma once");
        }
        let mut text = std::mem::take(&mut self.pieces).concat();
        if self.rng.u32(..8) == 0 {
            text.pop();
        }
        text
    }

    fn items(&mut self, depth: usize, most: usize) {
        for _ in 0..self.rng.usize(1..=most) {
            if self.is_odd() {
                self.odd_item();
                continue;
            }
            match self.rng.u32(..12) {
                0..4 => self.include(),
                4..7 if depth < 3 => self.conditional(depth),
                7 | 8 => self.definition(),
                _ => self.word(),
            }
        }
    }

    fn word(&mut self) {
        self.words += 1;
        let more = self.pick(&["", "", " X", " __LINE__"]);
        self.line(format!("w{}{more}", self.words));
    }

    fn definition(&mut self) {
        let name = self.pick(&PROGRAM_MACROS);
        let value = self.pick(&["0", "1", "2", "Y", "cl_a", "(Z + 1)"]);
        match self.rng.u32(..6) {
            0 => self.line(format!("#undef {name}")),
            1 => {
                let header = self.header_name();
                self.line(format!("#undef HEADER\n#define HEADER {header}"));
            }
            _ => self.line(format!("#undef {name}\n#define {name} {value}")),
        }
    }

    fn header_name(&mut self) -> String {
        let count = self.folders.len();
        let first = if self.rng.u32(..25) == 0 {
            0
        } else {
            self.first_later
        };
        if first == count {
            return "\"empty.h\"".into();
        }
        let index = self.rng.usize(first..count);
        let mut folder = self.folders[index];
        if self.is_odd() {
            folder = match folder {
                "" => self.pick(&["inc/../", "link/../../", "./"]),
                "inc/" => self.pick(&["", "inc//"]),
                _ => self.pick(&["link/", "link/../deep/"]),
            };
        }
        // In a macro, `//` would start a comment.
        if self.rng.bool() && !folder.contains("//") {
            format!("<{folder}h{index}.h>")
        } else {
            format!("\"{folder}h{index}.h\"")
        }
    }

    fn include(&mut self) {
        let mut operand = self.header_name();
        // A later header could set it to an earlier one, and then most trees would be endless.
        if self.first_later == 0 && self.rng.u32(..5) == 0 || self.is_odd() {
            operand = "HEADER".into();
        }
        let mut directive = "#include ";
        if self.is_odd() {
            directive = self.pick(&[
                "%:include ",
                "??=include ",
                "#inc\\\nlude ",
                "#inc??/\nlude ",
                "#\\ \ninclude ",
                "/* a\n b */ # /* c\n */ include /**/ ",
            ]);
        }
        let end = self.pick(&["", "", "", " // why", " /* why\n not */"]);
        self.line(format!("{directive}{operand}{end}"));
    }

    fn macro_name(&mut self) -> String {
        match self.rng.u32(..8) {
            0..4 => self.pick(&DEVICE_MACROS).into(),
            4 => format!("G{}", self.rng.usize(..self.folders.len())),
            _ => self.pick(&PROGRAM_MACROS).into(),
        }
    }

    fn expression(&mut self) -> String {
        let (first, second) = (self.macro_name(), self.macro_name());
        if self.is_odd() {
            let header = self.pick(&[
                "\"h0.h\"",
                "<h1.h>",
                "\"deep/h1.h\"",
                "\"none.h\"",
                "HEADER",
            ]);
            return match self.rng.u32(..5) {
                0 => format!("HAS({header}) && !{first}"),
                1 => format!("defined({first}) || !HAS({header})"),
                2 => format!("JOIN(__has_, include)({header})"),
                3 => "__LINE__ % 2".into(),
                _ => format!("__has_include({header})"),
            };
        }
        match self.rng.u32(..8) {
            0 => "0".into(),
            1 => "1".into(),
            2 => format!("defined({first}) && !defined {second}"),
            3 => format!("{first} == 1 || {second}"),
            4 => format!("!defined({first})"),
            5 => format!("__has_include(\"h{}.h\")", self.rng.u32(..3)),
            _ => first,
        }
    }

    fn conditional(&mut self, depth: usize) {
        let test = match self.rng.u32(..4) {
            0 => format!("#ifdef {}", self.macro_name()),
            1 => format!("#ifndef {}", self.macro_name()),
            _ => format!("#if {}", self.expression()),
        };
        self.line(test);
        self.items(depth + 1, 3);
        while self.rng.u32(..4) == 0 {
            let test = self.expression();
            self.line(format!("#elif {test}"));
            self.items(depth + 1, 2);
        }
        if self.rng.u32(..3) == 0 {
            self.line("#else");
            self.items(depth + 1, 2);
        }
        self.line("#endif");
    }

    fn odd_item(&mut self) {
        let header = self.header_name();
        let guard = format!("G{}", self.rng.usize(..self.folders.len()));
        let item = self.pick(&[
            "#line 100",
            "#line 1 \"other.cl\"\n__FILE__ __LINE__",
            "#line NUMBER",
            "#line __LINE__ \"same.cl\"",
            "# 70 \"marker.cl\"",
            "#undef NUMBER\n#define NUMBER 900",
            "#undef $",
            "#define $ 1",
            "#pragma push_macro(\"$\")",
            "#pragma pop_macro(\"$\")",
            "#pragma push_macro(\"HEADER\")\n#undef HEADER\n#define HEADER @\n#pragma pop_macro(\"HEADER\")",
            "_Pragma(\"push_macro(\\\"X\\\")\")\n#undef X\n_Pragma(\"pop_macro(\\\"X\\\")\")",
            "#warning see a/*.cl\n#include @\n/* the end */",
            "#pragma mark a/*\n#include @\n/* the end */",
            "#warning isn't /* closed\n#include @",
            "#if 0\n#error a /* b\n#include @\n*/\n#endif",
            "/*\n#include @\n*/",
            "// a \\\n#include @",
            "// a ??/\n#include @",
            "\"/*\" '\"'\n#include @\n\"*/\"",
            "#undef HAS\n#define HAS __has_include",
            "#undef HAS\n#define HAS(x) (Y && __has_include(x))",
            "#undef HAS\n#define HAS(x) 0",
            "#include QUOTED(empty)",
            "#include <inc//end.h>",
            "#include <chain.h>",
            "#include \"link/../empty.h\"",
            "#if __has_include(\"none/../empty.h\")\nimpossible\n#endif",
            "#ifdef NEVER\n#include \"wide.h\"\n#include \"none.h\"\n#endif",
            "#if cl_a && __B && PLAIN\n#include \"none.h\"\n#endif",
        ]);
        self.line(item.replace('@', &header).replace('$', &guard));
    }
}
