// Constant data at program scope and in a kernel: tables, structs, strings and vectors.
//
// launch: check global=64 local=16

typedef struct { char tag; ulong wide; short pair[2]; } record;

constant uint primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
constant record records[3] = {{'a', 1UL << 40, {-1, 2}}, {'b', 77, {3, -4}}, {'c'}};
constant char letters[] = "program scope";
constant float4 weights[2] = {(float4)(0.5f, 1.5f, 2.5f, 3.5f), (float4)(-8.0f)};
constant uint mostly_zero[2048] = {[5] = 55, [2047] = 99};

kernel void check(global uint *out, global const uint *in) {
    constant ushort inner[4] = {100, 200, 300, 400};
    uint i = get_global_id(0), n = in[i] >> 8;
    constant record *chosen = &records[n % 3];
    global uint *own = out + 6 * i;
    own[0] = primes[n % 8];
    own[1] = chosen->tag + (uint)(chosen->wide >> 20) + chosen->pair[n % 2];
    own[2] = letters[n % sizeof letters];
    own[3] = as_uint(weights[n % 2].z);
    own[4] = mostly_zero[i] + mostly_zero[2047 - i];
    own[5] = inner[n % 4];
}
