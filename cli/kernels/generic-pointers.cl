// The generic address space: one function reads global, local and private memory.
//
// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
// launch: check global=16 local=8

__attribute__((noinline)) uint twice(const uint *anywhere) { return anywhere ? 2 * *anywhere : 12345; }

kernel void check(global uint *out, global const uint *in) {
    local uint shared[8];
    uint i = get_global_id(0), own = i + 1;
    shared[get_local_id(0)] = ~in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint *places[4] = {in + i, shared, &own, 0};
    out[i] = twice(places[i % 4]);
}
