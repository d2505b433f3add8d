#include "body.h"

// A body's kinetic energy, and its half of the potential energy of each pair that it is in.
float energy_of(global const body *bodies, uint n, uint own) {
    float depth = 0;
    for (uint other = 0; other < n; other++) {
        if (other != own) depth += bodies[other].mass * inverse_distance(bodies[other].position - bodies[own].position);
    }
    return 0.5f * bodies[own].mass * (dot(bodies[own].velocity, bodies[own].velocity) - depth);
}

// Adds up the energy of each work-group's bodies.
kernel void sum(global const body *bodies, uint n, global float *sums, local float *scratch) {
    uint own = get_global_id(0), lane = get_local_id(0);
    scratch[lane] = own < n ? energy_of(bodies, n, own) : 0;
    for (uint step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) scratch[lane] += scratch[lane + step];
    }
    if (lane == 0) sums[get_group_id(0)] = scratch[0];
}
