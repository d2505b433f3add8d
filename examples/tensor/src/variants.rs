//! Generates a kernel for each operation, type and size. build.rs and the library share this file.

use clbake::Builder;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Add,
    Multiply,
    Greater,
    SquaredDistance,
}

#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub operation: Operation,
    pub c_type: &'static str,
    /// How many elements one work-item takes.
    pub per_item: usize,
}

impl Operation {
    pub const ALL: [Self; 4] = [
        Self::Add,
        Self::Multiply,
        Self::Greater,
        Self::SquaredDistance,
    ];

    fn expression(self) -> &'static str {
        match self {
            Self::Add => "a + b",
            Self::Multiply => "a * b",
            Self::Greater => "max(a, b)",
            Self::SquaredDistance => "(a - b) * (a - b)",
        }
    }
}

impl Variant {
    pub const SIZES: [usize; 3] = [1, 4, 16];

    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for operation in Operation::ALL {
            for c_type in ["int", "float", "double"] {
                all.extend(Self::SIZES.map(|per_item| Self {
                    operation,
                    c_type,
                    per_item,
                }));
            }
        }
        all
    }

    pub fn program(&self) -> Builder {
        let mut kernel = String::from(
            "kernel void combine(global const T *a, global const T *b, global T *out, uint count) {\n    \
            size_t i = get_global_id(0);\n",
        );
        for _ in 0..self.per_item {
            kernel += "    if (i < count) out[i] = op(a[i], b[i]);\n    i += get_global_size(0);\n";
        }
        let program = Builder::new("combine")
            .define("T", self.c_type)
            .function(
                "T op(T a, T b)",
                format!("return {};", self.operation.expression()),
            )
            .source(kernel + "}\n");
        match self.c_type {
            "double" => program.requires("cl_khr_fp64"),
            _ => program,
        }
    }
}
