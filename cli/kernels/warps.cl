// NVIDIA has no sub-group functions. Programs reach its warps through inline PTX instead.
//
// requires: cl_nv_device_attribute_query
// launch: check global=128 local=64

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0), lane, swapped;
    __asm__ volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    __asm__ volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, 0xffffffff;" : "=r"(swapped) : "r"(in[i]));
    out[2 * i] = lane;
    out[2 * i + 1] = swapped;
}
