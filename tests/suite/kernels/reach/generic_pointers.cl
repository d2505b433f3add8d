// Under OpenCL C 2.0, each of these functions takes a generic pointer.
kernel void fold(global const float *in, global half *out, global atomic_int *count) {
    size_t i = get_global_id(0);
    float4 v = vload4(i, in);
    float cosine, sine = sincos(v.x + v.w, &cosine);
    vstore_half(sine * cosine, i, out);
    atomic_fetch_add(count, 1);
}
