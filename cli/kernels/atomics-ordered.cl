// The atomics of OpenCL C 2.0 and 3.0, with orders and scopes.
//
// options: -cl-std=CL3.0
// launch: check global=256 local=32

kernel void check(global uint *out, global const uint *in) {
    local atomic_uint largest;
    uint n = in[get_global_id(0)];
    if (!get_local_id(0)) atomic_init(&largest, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_max_explicit(&largest, n, memory_order_relaxed, memory_scope_work_group);
    global atomic_uint *sum = (global atomic_uint *)out + get_group_id(0);
    atomic_fetch_add_explicit(sum, n, memory_order_relaxed, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[16 + get_global_id(0)] = atomic_load_explicit(&largest, memory_order_relaxed, memory_scope_work_group);
}
