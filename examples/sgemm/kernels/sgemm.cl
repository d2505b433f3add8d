// c = a * b, for square matrices in rows. A work-group makes one tile of c, and a work-item
// WORK by WORK of its numbers. Every candidate adds in the same order, and so rounds alike.

#define GROUP (TILE / WORK)

#if WIDTH == 4
typedef float4 vector;
#define STORE(value, place) vstore4(value, 0, place)
#else
typedef float vector;
#define STORE(value, place) (*(place) = (value))
#endif

// `n` must be a multiple of TILE.
kernel __attribute__((reqd_work_group_size(GROUP, GROUP, 1)))
void multiply(global const vector *a, global const vector *b, global float *c, uint n) {
    // The extra column keeps the rows of `left` in different banks.
    local float left[TILE][DEPTH + 1];
    local float right[DEPTH][TILE];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint first_column = get_group_id(0) * TILE, first_row = get_group_id(1) * TILE;
    float sums[WORK][WORK] = {{0}};

    for (uint start = 0; start < n; start += DEPTH) {
        for (uint i = (y * GROUP + x) * WIDTH; i < TILE * DEPTH; i += GROUP * GROUP * WIDTH) {
            STORE(a[((first_row + i / DEPTH) * n + start + i % DEPTH) / WIDTH], &left[i / DEPTH][i % DEPTH]);
            STORE(b[((start + i / TILE) * n + first_column + i % TILE) / WIDTH], &right[i / TILE][i % TILE]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < DEPTH; k++) {
#pragma unroll
            for (uint row = 0; row < WORK; row++) {
#pragma unroll
                for (uint column = 0; column < WORK; column++) {
                    sums[row][column] = fma(left[y + row * GROUP][k], right[k][x + column * GROUP], sums[row][column]);
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (uint row = 0; row < WORK; row++) {
#pragma unroll
        for (uint column = 0; column < WORK; column++) {
            c[(first_row + y + row * GROUP) * n + first_column + x + column * GROUP] = sums[row][column];
        }
    }
}
