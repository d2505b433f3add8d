// A private array too large for registers, indexed by data, and a switch that becomes a table.
//
// launch: check global=32 local=16

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0), cells[300], value = 0;
    for (uint k = 0; k < 300; k++) cells[k] = in[i + k];
    for (uint k = 0; k < 100; k++) {
        uint n = cells[(value + k) % 300];
        switch (n >> 29) {
            case 0: value += n; break;
            case 1: value ^= rotate(n, 7u); break;
            case 2: value -= mul_hi(n, value); break;
            case 3: value += popcount(n); break;
            case 4: value = value * 3 + clz(n >> k % 32); break;
            case 5: cells[n % 300] = value; break;
            default: value = add_sat(value >> 1, n);
        }
    }
    out[i] = value;
}
