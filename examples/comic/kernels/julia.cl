#include "pixel.h"

// Draws the Julia set of the complex number c.
kernel void julia(global uchar4 *out, extent size, float2 c) {
    int2 at = own_position();
    if (is_outside(size, at)) return;
    float2 z = (convert_float2(at) - 0.5f * (float2)(size.width, size.height)) * 1.3f / (float)size.height;
    int steps = 0;
    for (; steps < 200 && dot(z, z) < 256.0f; steps++) {
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
    }
    float depth = steps < 200 ? sqrt(fmax(steps + 1.0f - log2(log2(dot(z, z))), 0.0f)) : 0.0f;
    float3 colour = 0.55f + 0.45f * cos(0.9f * depth + (float3)(3.0f, 3.7f, 4.6f));
    out[index_of(size, at)] = to_bytes((float4)(colour, 1.0f));
}
