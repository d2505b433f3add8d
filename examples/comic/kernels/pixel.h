#pragma once

// The size of the picture. Grids are rounded up to whole work-groups, so each kernel checks it.
typedef struct {
    int width;
    int height;
} extent;

int2 own_position(void) { return (int2)(get_global_id(0), get_global_id(1)); }

bool is_outside(extent size, int2 at) { return at.x >= size.width || at.y >= size.height; }

// Beyond the border, the nearest pixel is repeated.
int index_of(extent size, int2 at) {
    return clamp(at.y, 0, size.height - 1) * size.width + clamp(at.x, 0, size.width - 1);
}

float4 read_pixel(global const uchar4 *pixels, extent size, int2 at) {
    return convert_float4(pixels[index_of(size, at)]) / 255.0f;
}

uchar4 to_bytes(float4 colour) { return convert_uchar4_sat_rte(colour * 255.0f); }

float brightness(float4 colour) { return dot(colour.xyz, (float3)(0.299f, 0.587f, 0.114f)); }
