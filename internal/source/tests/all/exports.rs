//! Constants and types that are read by name.

use clbake_source::Constant::{Floating, Integer};
use clbake_source::{Assumptions, Exports, Item, Scalar, Type, read_exports};

fn export(text: &str, name: &str) -> Result<Exports, String> {
    let program = crate::splice(text, &[]).unwrap();
    read_exports(&program, &Assumptions::new(&[], &[]), &[name.into()])
        .map_err(|errors| errors[0].1.to_string())
}

#[test]
fn a_macro_has_the_value_and_the_type_that_c_gives_it() {
    for (expression, expected) in [
        ("(8 * SQ(2) + B)", Integer(Scalar::Int, 38)),
        ("~0u >> 28", Integer(Scalar::Uint, 15)),
        ("-1 < 1u", Integer(Scalar::Int, 0)),
        ("1 << 33", Integer(Scalar::Int, 2)),
        ("1L << 33", Integer(Scalar::Long, 1 << 33)),
        ("(byte)300", Integer(Scalar::Uchar, 44)),
        ("(int)-2.5f", Integer(Scalar::Int, -2)),
        ("sizeof(float3)", Integer(Scalar::Ulong, 16)),
        ("0 ? 1 / 0 : 'a'", Integer(Scalar::Int, 97)),
        ("1 / 3.0f", Floating(Scalar::Float, (1.0f32 / 3.0).into())),
        ("2 * M_PI", Floating(Scalar::Double, std::f64::consts::TAU)),
    ] {
        let text = format!(
            "typedef uchar byte; enum {{ A = 5, B }};\n#define SQ(x) x * x\n#define X {expression}\n"
        );
        assert_eq!(
            export(&text, "X").unwrap().items,
            [Item::Constant(expected)],
            "{expression}"
        );
    }
}

#[test]
fn types_come_with_what_they_hold_and_nothing_else() {
    let text = "enum kind { GAS = 3 }; struct other { int a; }; struct body { float3 at; enum kind kind; };\n\
                typedef float real; enum { ALONE };\nkernel void k(global struct other *o) {}";
    let body = export(text, "body").unwrap();
    let [Item::Type(ty)] = &body.items[..] else {
        panic!("{body:?}");
    };
    assert_eq!(body.types.layout(ty), Some((32, 16)));
    assert_eq!(
        (body.types.aggregates.len(), body.types.enumerations.len()),
        (1, 1)
    );
    let key = body.types.enumerations.into_keys().next();
    assert_eq!(
        export(text, "GAS").unwrap().items,
        [Item::EnumValue(Integer(Scalar::Int, 3), key)]
    );
    assert_eq!(
        export(text, "ALONE").unwrap().items,
        [Item::EnumValue(Integer(Scalar::Int, 0), None)]
    );
    assert_eq!(
        export(text, "real").unwrap().items,
        [Item::Type(Type::Scalar(Scalar::Float))]
    );
}

#[test]
fn what_has_no_one_value_is_refused_with_the_cause() {
    let text = "#define ID get_global_id(0)\n#define F(x) x\n#define EMPTY\n#define V __OPENCL_VERSION__\n\
                #ifdef __AMDGCN__\n#define WAVE 64\n#else\n#define WAVE 32\n#endif\n#define TWICE (2 * WAVE)\n\
                struct lanes { int a[WAVE]; }; struct wide { size_t n; }; enum { LAST = WAVE };\n#define S sizeof(struct lanes)\n";
    for (name, cause) in [
        ("NONE", "no macro, enum value or type `NONE`"),
        ("ID", "`get_global_id(0)`, which is no constant"),
        ("ID", "main.cl:1"),
        ("F", "with parameters"),
        ("EMPTY", "defined as nothing"),
        ("wide", "no Rust type"),
        ("V", "depends on the device"),
        ("WAVE", "depends on the device"),
        ("TWICE", "depends on the device"),
        ("lanes", "depends on the device"),
        ("LAST", "depends on the device"),
        ("S", "depends on the device"),
    ] {
        let error = export(text, name).unwrap_err();
        assert!(error.contains(cause), "{name}: {error}");
    }
}
