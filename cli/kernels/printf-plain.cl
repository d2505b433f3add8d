// The smallest use of printf: a text with no arguments, and nothing else.
//
// launch: check global=4 local=4

kernel void check(global uint *out) {
    if (!get_global_id(0)) printf("hello\n");
}
