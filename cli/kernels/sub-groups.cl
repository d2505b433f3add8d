// Sub-groups: their shape, votes, broadcasts, reductions and scans.
//
// options: -cl-std=CL3.0
// launch: check global=128 local=64

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0), n = in[i] >> 12;
    global uint *own = out + 8 * i;
    own[0] = get_sub_group_size() << 16 | get_num_sub_groups();
    own[1] = get_sub_group_id() << 16 | get_sub_group_local_id();
    own[2] = !!sub_group_any(n % 50 == 0) + 2 * !!sub_group_all(n > 9000);
    own[3] = sub_group_broadcast(n, 0);
    own[4] = sub_group_reduce_add(n);
    own[5] = sub_group_reduce_max(n);
    own[6] = sub_group_scan_inclusive_add(n);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    own[7] = sub_group_scan_exclusive_min(n);
}
