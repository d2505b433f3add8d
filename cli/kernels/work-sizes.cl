// The work-item functions with offsets, in one to three dimensions, with no local size, and on a
// large grid. PoCL has separate code for each of these.
//
// launch: check global=32 local=8
// launch: check global=32 local=8 offset=1000
// launch: check global=4,4,2 local=2,4,1 offset=7,70000,3
// launch: check global=131072 local=8
// launch: unsized global=12,5 offset=3,4
// launch: required global=8,4 local=4,2

#define ALONG(d) (get_global_id(d) - get_global_offset(d))
#define POSITION ((ALONG(2) * get_global_size(1) + ALONG(1)) * get_global_size(0) + ALONG(0))
#define SEEN(d) \
    (uint4)(get_global_id(d), get_global_offset(d), get_group_id(d) << 8 | get_local_id(d), \
            get_num_groups(d) << 8 | get_local_size(d))

kernel void check(global uint *out) {
    // Only the last work-items of a large grid have room.
    uint from_end = get_global_size(0) * get_global_size(1) * get_global_size(2) - 1 - POSITION;
    if (from_end < 64) vstore16((uint16)(SEEN(0), SEEN(1), SEEN(2), (uint4)(get_work_dim())), from_end, out);
}

kernel void unsized(global uint *out) { out[POSITION] = get_global_id(0) << 16 | get_global_id(1); }

__attribute__((reqd_work_group_size(4, 2, 1))) kernel void required(global uint *out) {
    out[POSITION] = get_local_id(0) << 16 | get_local_id(1);
}
