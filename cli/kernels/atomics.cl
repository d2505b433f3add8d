// Atomics on global and local memory, in ways whose results do not depend on their order.
//
// launch: check global=256 local=32

kernel void check(global uint *out, global const uint *in) {
    local uint sum;
    uint n = in[get_global_id(0)];
    if (!get_local_id(0)) sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sum, n);
    atomic_inc(&out[16 + (n >> 28)]);
    atomic_sub(&out[0], n);
    atomic_max(&out[1], n);
    atomic_min((volatile global int *)&out[2], (int)n);
    atomic_xor(&out[3], n);
    atomic_or(&out[4], n & n >> 7 & n >> 13);
    atomic_add(&out[5], atomic_cmpxchg(&out[6], 0, 77) == 0);
    atomic_add(&out[7], atomic_xchg(&out[8], 3));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!get_local_id(0)) out[32 + get_group_id(0)] = sum;
}
