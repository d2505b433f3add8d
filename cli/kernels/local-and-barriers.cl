// Local memory of both kinds at once, barriers in a loop, and copies by a whole group.
//
// launch: check global=128 local=32
// launch: check global=16 local=8

kernel void check(global uint *out, global const uint *in, local uint *scratch) {
    local uint sums[32];
    uint i = get_local_id(0), size = get_local_size(0), start = get_group_id(0) * size;
    event_t copied = async_work_group_copy(scratch, in + start, size, 0);
    wait_group_events(1, &copied);
    sums[i] = scratch[size - 1 - i];
    for (uint reach = size / 2; reach; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < reach) sums[i] += sums[i + reach];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[start + i] = sums[0] ^ scratch[i];
}
