#include "body.h"

// Spreads a total mass of 1 over a spinning disc of radius 1.
kernel void disc(global body *bodies, uint n) {
    uint own = get_global_id(0);
    if (own >= n) return;
    float radius = sqrt((own + 0.5f) / n), angle = own * 2.399963f;
    float3 outward = (float3)(cos(angle), sin(angle), 0);
    bodies[own].position = radius * outward;
    bodies[own].velocity = sqrt(radius) * (float3)(-outward.y, outward.x, 0);
    bodies[own].mass = 1.0f / n;
}

// Moves each body at its velocity.
kernel void drift(global body *bodies, uint n, float dt) {
    uint own = get_global_id(0);
    if (own < n) bodies[own].position += dt * bodies[own].velocity;
}

// Changes each velocity by the pull of all bodies, which a group reads one tile at a time.
kernel void kick(global body *bodies, uint n, float dt, local float4 *tile) {
    uint own = get_global_id(0), lane = get_local_id(0), width = get_local_size(0);
    // Work-items beyond the last body cannot return, since all must reach the barriers.
    float3 here = bodies[min(own, n - 1)].position, pull = 0;
    for (uint first = 0; first < n; first += width) {
        uint other = first + lane;
        tile[lane] = other < n ? (float4)(bodies[other].position, bodies[other].mass) : (float4)(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint index = 0; index < width; index++) {
            float3 apart = tile[index].xyz - here;
            float closeness = inverse_distance(apart);
            pull += tile[index].w * closeness * closeness * closeness * apart;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own < n) bodies[own].velocity += dt * pull;
}
