// printf of doubles, with all their digits.
//
// requires: cl_khr_fp64
// launch: check global=1 local=1

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void check(global uint *out, global const uint *in) {
    double x = in[0] / 1e9;
    printf("%.15f %e %d %g\n", x, x * 1e200, 7, x * 1e-200);
}
