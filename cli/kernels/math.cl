// Arithmetic whose last bits depend on the math options, which must reach every stage of a compiler.
//
// options:
// options: -cl-fast-relaxed-math
// options: -cl-opt-disable
// options: -cl-denorms-are-zero
// options: -cl-mad-enable
// options: -cl-no-signed-zeros
// options: -cl-finite-math-only
// options: -cl-unsafe-math-optimizations
// options: -cl-single-precision-constant
// options: -cl-fp32-correctly-rounded-divide-sqrt
// launch: check global=64 local=16

float separately(float x, float y, float z) {
#pragma OPENCL FP_CONTRACT OFF
    return x * y + z;
}

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0);
    float x = (float)in[i] / 1e9f + 0.1f, y = (float)in[i + 64] / 7e8f + 0.1f;
    float tiny = as_float(in[i] >> 10), zero = as_float(in[i] & 0x80000000);
    global float *own = (global float *)out + 16 * i;
    own[0] = x * y - 3.0f;
    own[1] = separately(y, x + 1.0f, -3.0f);
    own[2] = x / y;
    own[3] = x / 3.0f;
    own[4] = sqrt(x);
    own[5] = (x + 1e7f) - 1e7f;
    own[6] = tiny * y;
    own[7] = zero + 0.0f;
    own[8] = x * 0.1;
    own[9] = sin(x * 1000.0f);
    own[10] = exp(y);
    own[11] = native_recip(x);
    own[12] = mad(x, x, -y);
    vstore_half(x, 0, (global half *)&own[13]);
#ifdef __FAST_RELAXED_MATH__
    own[14] = 1.0f;
#endif
}
