#define EACH _Pragma("unroll") for (int k = 0; k < 300; k++)

// More live values than any vendor has registers.
#define CHURN \
    float live[300]; \
    EACH live[k] = data[at + k * steps]; \
    for (int step = 0; step < steps; step++) { EACH live[k] = live[k] * live[(k + 11) % 300] + 0.5f; } \
    EACH data[at + k * steps] = live[k];

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void crowded(global float *data, int steps) {
    size_t at = get_global_id(0);
    CHURN
}

kernel void saxpy(float a, global const float *x, global float *y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}

// Indexed at run time, so it lies in private memory, and is no spill.
kernel void tally(global int *data, int count) {
    int bins[1024];
    _Pragma("nounroll") for (int k = 0; k < 1024; k++) bins[k] = k;
    for (int k = 0; k < count; k++) bins[data[k] & 1023]++;
    data[get_global_id(0)] = bins[data[count] & 1023];
}

__attribute__((reqd_work_group_size(64, 2, 1)))
kernel void swap(global float *data) {
    local float room[512];
    room[get_local_id(0) * 4] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = room[(int)data[0] & 511];
}
