#ifdef CLBAKE_EDITOR
#define T int
#define IDENTITY 0
T op(T a, T b);
#endif

// The caller gives T, IDENTITY and `T op(T a, T b)`. One work-group folds the whole input.
kernel void reduce(global const T *in, uint count, global T *out, local T *partial) {
    uint own = get_local_id(0), items = get_local_size(0);
    T value = IDENTITY;
    for (uint index = own; index < count; index += items) value = op(value, in[index]);
    partial[own] = value;
    for (uint reach = items / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < reach) partial[own] = op(partial[own], partial[own + reach]);
    }
    if (own == 0) *out = partial[0];
}
