// Variables at program scope that point to each other and to constants.
//
// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
// launch: check global=1 local=1
// launch: check global=1 local=1

constant uint steps[2] = {1000, 2000};
global uint cells[4] = {1, 2, 3, 4};
global uint *global cursor = &cells[1];
global uint *global *global handle = &cursor;
constant uint *global step_size = steps;

kernel void check(global uint *out) {
    **handle += *step_size++;
    out[0] = ++cursor - cells;
    for (int i = 0; i < 4; i++) out[1 + i] = cells[i];
}
