// Variables at program scope start with their values, last between launches, and are shared by kernels.
//
// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
// launch: change global=1 local=1
// launch: change global=1 local=1
// launch: look global=1 local=1

global int counter = 5;
global uint zeroed[4];
global struct { char tag; long wide; } pair = {'x', -3};

kernel void change(global uint *out) {
    out[0] = ++counter;
    out[1] = zeroed[counter & 3] += counter;
    out[2] = pair.tag++;
    out[3] = pair.wide *= 7;
}

kernel void look(global uint *out) {
    for (int i = 0; i < 4; i++) out[i] = zeroed[i];
    out[4] = counter;
    out[5] = pair.tag + pair.wide;
}
