// Arguments by value: a struct with padding, a union and an array in it, a packed struct, and a vector.
//
// launch: padded global=4 local=4
// launch: packed global=4 local=4
// launch: vector global=4 local=4

typedef struct {
    char tag;
    uint3 triple;
    union { ushort halves[2]; uint whole; } either;
    long wide;
    struct { uchar bytes[3]; short last; } inner;
} roomy;

typedef struct __attribute__((packed)) { char tag; ulong wide; ushort many[27]; char last; } tight;

kernel void padded(global uint *out, global const uint *in, local uint *scratch, roomy value) {
    uint i = get_global_id(0);
    // Each work-item has a copy of its own.
    value.inner.bytes[i % 3] += i;
    vstore4((uint4)(value.triple, value.either.halves[i % 2]), 2 * i, out);
    vstore4((uint4)(value.tag, value.wide >> 24, value.inner.bytes[1], value.inner.last), 2 * i + 1, out);
}

kernel void packed(global uint *out, global const uint *in, local uint *scratch, tight value) {
    uint i = get_global_id(0);
    vstore4((uint4)(value.tag, value.wide >> 24, value.many[in[i] % 27], value.last), i, out);
}

kernel void vector(global uint *out, global const uint *in, local uint *scratch, uint16 value) {
    vstore16(value + (uint)get_global_id(0), get_global_id(0), out);
}
