// The collective functions of a work-group.
//
// options: -cl-std=CL3.0
// launch: check global=32 local=16

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0), n = in[i] >> 12;
    out[4 * i] = work_group_reduce_add(n);
    out[4 * i + 1] = work_group_scan_inclusive_max(n);
    out[4 * i + 2] = work_group_broadcast(n, 3);
    out[4 * i + 3] = !!work_group_any(n % 20 == 0);
}
