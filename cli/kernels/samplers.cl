// Samplers given as an argument, declared at program scope and declared in a kernel, also past the edges.
//
// launch: check global=8,8 local=8,8 image=RGBA,FLOAT sampler=PIXELS,CLAMP,NEAREST
// launch: check global=8,8 local=8,8 image=RGBA,FLOAT sampler=NORMALIZED,REPEAT,LINEAR
// launch: check global=8,8 local=8,8 image=BGRA,UNORM_INT8 sampler=NORMALIZED,MIRRORED_REPEAT,NEAREST

constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void check(global uint *out, global const uint *in, local uint *scratch, uint16 value,
                  read_only image2d_t from, sampler_t sampler) {
    const sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    uint i = get_global_id(1) * 8 + get_global_id(0);
    float2 at = (float2)(get_global_id(0), get_global_id(1)) * 0.21875f - 0.25f;
    vstore4(as_uint4(read_imagef(from, sampler, at)), 3 * i, out);
    vstore4(as_uint4(read_imagef(from, smooth, at)), 3 * i + 1, out);
    vstore4(as_uint4(read_imagef(from, bordered, at * 8.0f)), 3 * i + 2, out);
}
