// NVIDIA's own options, which its assembler must get too.
//
// requires: cl_nv_compiler_options
// options: -cl-nv-maxrregcount=24
// options: -cl-nv-opt-level=1
// options: -cl-nv-verbose
// launch: check global=64 local=32

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0);
    float16 a = convert_float16(vload16(i, in) >> 20) / 4096.0f, b = a.sfedcba9876543210;
    for (int round = 0; round < 4; round++) {
        b = a * b + sin(a);
        a = b.s123456789abcdef0 / (a * a + 1.0f);
    }
    vstore16(as_uint16(a + b), i, out);
}
