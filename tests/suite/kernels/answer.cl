kernel void answer(global int *out) {
#ifdef __FAST_RELAXED_MATH__
    out[get_global_id(0)] = -VALUE;
#else
    out[get_global_id(0)] = VALUE;
#endif
}
