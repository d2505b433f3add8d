clbake::cl_program! {
    mod p {
        sources: [inline("#define SQ(x) x * x\n#define OWN get_global_id(0)\n#ifdef cl_khr_fp16\n#define WIDE 2\n#else\n#define WIDE 4\n#endif\nkernel void k() {}")],
        export: [MISSING, SQ, OWN, WIDE],
    }
}

fn main() {}
