// Double precision: arithmetic, the library's functions with their tables, and conversions.
//
// requires: cl_khr_fp64
// options:
// options: -cl-fast-relaxed-math
// launch: check global=32 local=8

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0);
    double x = in[i] / 1e9 + 0.1, y = in[i + 32] / 7e8 + 0.1;
    global double *own = (global double *)out + 8 * i;
    own[0] = x * y + 0.1;
    own[1] = x / y;
    own[2] = sqrt(x);
    own[3] = sin(x * 1e15);
    own[4] = pow(x, y);
    own[5] = x * 1e-310;
    own[6] = convert_float_rtz(x);
    own[7] = convert_long_sat_rte(x * 3e18);
}
