// Functions that are not inlined: structs in and out, pointers to each address space, work-item
// functions and a barrier in a callee, and a kernel that is also called.
//
// options:
// options: -cl-opt-disable
// launch: check global=32 local=8

#define APART __attribute__((noinline))

typedef struct { uchar low; ulong wide; uint many[5]; } bundle;

constant uint factors[4] = {3, 5, 7, 9};

APART bundle pack(uint n) {
    bundle made = {(uchar)n, (ulong)n * n, {n, n >> 1, n >> 2, n >> 3, n >> 4}};
    return made;
}

APART uint unpack(bundle given, uint index) { return given.low + (uint)(given.wide >> 32) + given.many[index % 5]; }

APART void scale(private uint *value, constant uint *by, global const uint *plus) { *value = *value * *by + *plus; }

APART uint from_neighbour(local uint *shared, uint value) {
    shared[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[(get_local_id(0) + 1) % get_local_size(0)];
}

kernel void mark(global uint *out) { out[512 + get_global_id(0)] = get_group_id(0) + 1; }

kernel void check(global uint *out, global const uint *in, local uint *scratch) {
    uint i = get_global_id(0), value = unpack(pack(in[i]), i);
    scale(&value, &factors[i % 4], in + i + 1);
    out[i] = from_neighbour(scratch, value);
    mark(out);
}
