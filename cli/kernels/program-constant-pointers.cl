// Pointers in constant data, which a loader must relocate.
//
// launch: check global=16 local=16

typedef struct node { uint value; constant struct node *next; } node;

constant uint low[2] = {1, 2};
constant uint high[3] = {10, 20, 30};
constant uint *constant tables[3] = {low, high, &high[1]};
constant char *constant names[2] = {"first", "other"};
constant node last = {7, 0};
constant node middle = {5, &last};
constant node first = {3, &middle};

kernel void check(global uint *out, global const uint *in) {
    uint i = get_global_id(0), n = in[i] >> 8;
    out[3 * i] = tables[n % 3][n % 2];
    out[3 * i + 1] = names[n % 2][n % 5];
    for (constant node *at = n & 4 ? &first : &middle; at; at = at->next)
        out[3 * i + 2] = out[3 * i + 2] * 10 + at->value;
}
