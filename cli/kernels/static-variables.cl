// Static variables in a kernel and in a function start with their values, and last between launches.
//
// options: -cl-std=CL3.0
// launch: check global=1 local=1
// launch: check global=1 local=1

uint next_square(void) {
    static global uint root = 3;
    root++;
    return root * root;
}

kernel void check(global uint *out) {
    static global uint calls = 100;
    out[0] = ++calls;
    out[1] = next_square();
}
