// Calls every family of built-in functions that the language version and the device have.
// A function that takes a pointer is called with each address space, since each has a name of its own.

kernel void work_items(global ulong *out) {
    *out = get_work_dim() + get_global_size(0) + get_global_id(0) + get_local_size(1) + get_local_id(1)
         + get_num_groups(2) + get_group_id(2) + get_global_offset(0);
}

#define MATH(T, I) \
    kernel void math_##T(global T *x, global I *n, local T *shared_x, local I *shared_n) { \
        T own_x; \
        I own_n; \
        x[0] = sin(x[1]) + cos(x[1]) + exp(x[2]) + pow(x[3], x[4]) + fma(x[1], x[2], x[3]) + ldexp(x[1], n[1]) \
             + clamp(x[1], x[2], x[3]) + smoothstep(x[1], x[2], x[3]) + normalize(x[1]) * dot(x[2], x[3]); \
        WITH_POINTERS(x + 5, n + 5) \
        WITH_POINTERS(shared_x, shared_n) \
        WITH_POINTERS(&own_x, &own_n) \
        x[6] = own_x; \
        n[6] = own_n; \
    }
#define WITH_POINTERS(to_x, to_n) \
    x[0] += sincos(x[1], to_x) + fract(x[2], to_x) + modf(x[3], to_x); \
    x[0] += frexp(x[1], to_n) + remquo(x[2], x[3], to_n) + lgamma_r(x[4], to_n);

MATH(float, int)
MATH(float2, int2)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
MATH(double, int)
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
MATH(half, int)
#endif

kernel void values(global float4 *x, global int4 *n, global uint4 *u) {
    x[0] = native_sin(x[1]) + half_exp(x[1]) + cross(x[1], x[2]) * fast_length(x[3]) + convert_float4_rtz(n[1]);
    n[0] = add_sat(n[1], n[2]) + mul_hi(n[1], n[2]) + rotate(n[1], n[2]) + clz(n[1]) + mad24(n[1], n[2], n[3]);
    n[4] = isless(x[1], x[2]) + select(n[1], n[2], n[3]) + any(n[1]) + convert_int4_sat_rte(x[1]);
    u[0] = shuffle(u[1], u[2]) + shuffle2(u[1], u[2], u[3]) + abs_diff(n[1], n[2]);
}

#define LOAD(from) (vload4(i, from) + vload3(i, from).xyzx + vload_half(i, (HALF)from) + vloada_half4(i, (HALF)from))
#define STORE(to) \
    vstore4(sum, i, to); \
    vstore_half(sum.x, i + 8, (HALF)to); \
    vstore_half4_rtz(sum, i + 3, (HALF)to); \
    vstorea_half2(sum.xy, i + 9, (HALF)to);

kernel void loads_and_stores(global float *all, local float *shared, constant float *fixed, uint i) {
    float own[16] = { 0 };
    float4 sum = 0;
#define HALF constant half *
    sum += LOAD(fixed);
#undef HALF
#define HALF private half *
    STORE(own) sum += LOAD(own);
#undef HALF
#define HALF local half *
    STORE(shared) sum += LOAD(shared);
#undef HALF
#define HALF global half *
    sum += LOAD(all); STORE(all)
}

kernel void copies_and_fences(global float *all, local float *shared) {
    prefetch(all, 4);
    event_t copied = async_work_group_copy(shared, all, 4, 0);
    copied = async_work_group_strided_copy(all + 8, shared + 8, 4, 2, copied);
    wait_group_events(1, &copied);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
}

#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
kernel void old_atomics(global int *all, local uint *shared, global float *real) {
    all[1] = atomic_add(all, 1) + atomic_cmpxchg(all, 1, 2) + atomic_max(shared, 3u) + atom_inc(all) + atomic_xchg(real, 1.0f);
}

#ifdef __IMAGE_SUPPORT__
kernel void images(read_only image2d_t flat, read_only image3d_t deep, write_only image2d_t out, sampler_t sampler) {
    write_imagef(out, get_image_dim(flat), read_imagef(flat, sampler, (float2)0.5f));
    write_imageui(out, (int2)get_image_channel_order(flat), read_imageui(deep, sampler, (int4)get_image_depth(deep)));
}
#endif

#if __OPENCL_C_VERSION__ >= 120
// The text has the shape of a call in the compiler's own output.
kernel void printing(global int *n) { printf("@_Z6vload4mPKf( %d\n", popcount(*n)); }
#endif

#if __OPENCL_C_VERSION__ >= 200
#define ATOMICS(at) \
    atomic_init(at, 1); \
    atomic_store_explicit(at, expected, RELAXED); \
    expected += atomic_load_explicit(at, RELAXED) + atomic_exchange_explicit(at, 2, RELAXED); \
    expected += atomic_fetch_add_explicit(at, 3, RELAXED) + atomic_fetch_min_explicit(at, 4, RELAXED); \
    atomic_compare_exchange_strong_explicit(at, &expected, 5, memory_order_relaxed, RELAXED);
#define RELAXED memory_order_relaxed, memory_scope_work_group

kernel void new_atomics(global atomic_int *all, local atomic_int *shared, global atomic_flag *flag, global int *out) {
    int expected = get_global_linear_id() + get_local_linear_id() + get_enqueued_local_size(0);
    ATOMICS(all)
    ATOMICS(shared)
    *out = ctz(expected) + atomic_flag_test_and_set_explicit(flag, RELAXED);
    atomic_flag_clear_explicit(flag, RELAXED);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
}
#endif

#if __OPENCL_C_VERSION__ == 200 && !defined(__NV_CL_C_VERSION) || defined(__opencl_c_generic_address_space)
kernel void address_spaces(global int *all, local int *shared) {
    int *either = *all ? (int *)all : (int *)shared;
    all[1] = get_fence(either) + (to_global(either) != 0) + (to_local(either) != 0) + (to_private(either) != 0);
}
#endif

#ifdef __opencl_c_work_group_collective_functions
kernel void work_groups(global int *n) {
    n[0] = work_group_reduce_add(n[1]) + work_group_scan_inclusive_max(n[2]) + work_group_broadcast(n[3], 0) + work_group_any(n[4]);
}
#endif

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#if __OPENCL_C_VERSION__ >= 200
kernel void sub_groups(global int *n) {
    n[0] = sub_group_reduce_add(n[1]) + sub_group_broadcast(n[2], 0) + get_sub_group_local_id();
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
}
#endif
#endif

#if defined(__opencl_c_read_write_images) && defined(__IMAGE_SUPPORT__)
kernel void read_write_images(read_write image2d_t both) { write_imagef(both, (int2)0, read_imagef(both, (int2)1)); }
#endif

#ifdef __opencl_c_pipes
kernel void pipes(read_only pipe int in, write_only pipe int out) {
    int value;
    if (read_pipe(in, &value) == 0 && get_pipe_num_packets(out) == 0) write_pipe(out, &value);
}
#endif

// Intel's compiler defines the macro under OpenCL C 2.0, and has dropped the functions.
#if defined(__opencl_c_device_enqueue) && !defined(cl_intel_subgroups)
kernel void events(global int *out) {
    clk_event_t before = create_user_event(), after;
    size_t sides[2] = { 2, 2 };
    *out = enqueue_marker(get_default_queue(), 1, &before, &after) + ndrange_2D(sides).workDimension;
    release_event(before);
}
#endif
