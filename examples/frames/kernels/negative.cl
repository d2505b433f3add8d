// Inverts each colour, and keeps the alpha.
kernel void negative(global const uchar4 *input, global uchar4 *output, uint pixels) {
    uint i = get_global_id(0);
    if (i < pixels) output[i] = input[i] ^ (uchar4)(255, 255, 255, 0);
}
