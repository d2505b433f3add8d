// y = a * x + y
kernel void saxpy(float a, global const float *x, global float *y) {
    size_t index = get_global_id(0);
    y[index] += a * x[index];
}
