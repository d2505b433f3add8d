#include "pixel.h"

// One pass of a triangle blur, along the direction step.
kernel void blur(global const uchar4 *in, global uchar4 *out, extent size, int2 step) {
    int2 at = own_position();
    if (is_outside(size, at)) return;
    float4 sum = 0.0f;
    for (int offset = -RADIUS; offset <= RADIUS; offset++) {
        sum += (float)(RADIUS + 1 - abs(offset)) * read_pixel(in, size, at + offset * step);
    }
    out[index_of(size, at)] = to_bytes(sum / (float)((RADIUS + 1) * (RADIUS + 1)));
}

// How steeply the brightness changes at each pixel, by Sobel's operator.
kernel void find_edges(global const uchar4 *in, global float *edges, extent size) {
    int2 at = own_position();
    if (is_outside(size, at)) return;
    float2 slope = 0.0f;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            float weight = x == 0 || y == 0 ? 2.0f : 1.0f;
            slope += weight * brightness(read_pixel(in, size, at + (int2)(x, y))) * (float2)(x, y);
        }
    }
    edges[index_of(size, at)] = length(slope);
}

// Flattens the colours to a few levels, and draws the edges in ink.
kernel void ink(global uchar4 *pixels, global const float *edges, extent size, float levels) {
    int2 at = own_position();
    if (is_outside(size, at)) return;
    float4 colour = read_pixel(pixels, size, at);
    float paper = 1.0f - smoothstep(0.2f, 0.6f, edges[index_of(size, at)]);
    pixels[index_of(size, at)] = to_bytes((float4)(paper * round(colour.xyz * levels) / levels, colour.w));
}
