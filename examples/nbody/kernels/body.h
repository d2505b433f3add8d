#pragma once

// The size of a work-group: a power of two, since the reduction halves it.
#define GROUP 64

// Added to each squared distance, so that a close pass stays finite.
#define SOFTENING 0.01f

// In units that make the constant of gravity 1.
typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} body;

float inverse_distance(float3 apart) { return rsqrt(dot(apart, apart) + SOFTENING); }
