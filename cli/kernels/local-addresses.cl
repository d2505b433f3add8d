// The address of local memory: never null, aligned as asked, apart from its neighbours, and usable
// as a number. The address itself is the driver's choice, and is not written.
//
// options:
// options: -cl-opt-disable
// launch: declared global=16 local=8
// launch: given global=16 local=8

__attribute__((noinline)) uint is_null(local uint *pointer) { return pointer == 0; }

kernel void declared(global uint *out, global const uint *in) {
    local uint first[8];
    local uint second[8] __attribute__((aligned(32)));
    uint i = get_local_id(0);
    first[i] = in[i];
    second[i] = ~in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *choices[3] = {first, second, 0};
    local uint *chosen = choices[(in[i] >> 8) % 3];
    volatile uintptr_t number = (uintptr_t)first;
    global uint *own = out + 5 * get_global_id(0);
    own[0] = 10 + is_null(first) + 2 * is_null(second);
    own[1] = chosen ? chosen[7 - i] : 12345;
    own[2] = number != 0;
    own[3] = *(local uint *)(number + sizeof(uint) * (7 - i));
    own[4] = (uintptr_t)second % 32;
}

kernel void given(global uint *out, global const uint *in, local uint *scratch) {
    uint i = get_local_id(0);
    local uint4 *wide = (local uint4 *)scratch;
    wide[i] = vload4(i, in);
    barrier(CLK_LOCAL_MEM_FENCE);
    volatile uintptr_t number = (uintptr_t)scratch;
    global uint *own = out + 3 * get_global_id(0);
    own[0] = 10 + is_null(scratch);
    own[1] = number != 0;
    own[2] = scratch[31 - i];
}
