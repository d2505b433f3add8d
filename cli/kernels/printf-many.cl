// printf from every work-item, in a loop, and from a function that is not inlined.
//
// options:
// options: -cl-opt-disable
// launch: check global=16 local=4

__attribute__((noinline)) void say(uint item, uint step, uint value) {
    printf("item %u, step %u: %08x\n", item, step, value);
}

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0);
    for (uint step = 0; step <= i % 3; step++) say(i, step, in[i + step]);
    out[i] = ~in[i];
}
