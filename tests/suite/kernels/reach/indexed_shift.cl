// For gfx10, clang 21 folds a shift into an indexed move, which has no such form, and crashes.
kernel void pick(global const uint16 *in, global uint *out, uint index) {
    uint i = get_global_id(0);
    uint16 all = in[i] + i;
    out[i] = (all[index] << 16) + (all[index + 1] << 8) + i;
}
