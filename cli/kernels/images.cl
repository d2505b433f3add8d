// Images read, asked about and written. Each channel gets another value, so a swapped order shows.
//
// launch: floats global=8,8 local=4,4 image=RGBA,UNORM_INT8
// launch: floats global=8,8 local=4,4 image=BGRA,UNORM_INT8
// launch: floats global=8,8 local=4,4 image=RGBA,UNORM_INT16
// launch: floats global=8,8 local=4,4 image=RGBA,FLOAT
// launch: floats global=8,8 local=4,4 image=R,FLOAT
// launch: integers global=8,8 local=4,4 image=RGBA,UNSIGNED_INT8
// launch: integers global=8,8 local=4,4 image=RGBA,UNSIGNED_INT32

kernel void floats(global uint *out, global const uint *in, local uint *scratch, uint16 value,
                   read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 pixel = read_imagef(from, sampler, at);
    vstore4(as_uint4(pixel), at.y * 8 + at.x, out);
    write_imagef(to, at.yx, pixel * (float4)(1.0f, 0.5f, 0.25f, 0.125f));
    if (at.x + at.y == 0) {
        out[256] = get_image_width(from) << 16 | get_image_height(to);
        out[257] = get_image_channel_order(from);
        out[258] = get_image_channel_data_type(to);
    }
}

kernel void integers(global uint *out, global const uint *in, local uint *scratch, uint16 value,
                     read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    uint4 pixel = read_imageui(from, at);
    vstore4(pixel, at.y * 8 + at.x, out);
    write_imageui(to, at.yx, pixel >> (uint4)(0, 1, 2, 3));
}
