// One kernel for each form that an argument can take.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef enum { ADD, SUBTRACT = 4, NEGATE = -1 } operation;

typedef struct { char tag; float3 position; short count; } particle;

struct __attribute__((packed)) record { uchar kind; uint length; double2 range; };

typedef struct {
    uchar flag;
    particle inner[2];
    union { int whole; uchar bytes[6]; } either;
    operation step;
    long __attribute__((aligned(32))) wide;
} nested;

#pragma pack(push, 2)
typedef struct { char first; int second; } narrow;
#pragma pack(pop)

#define OFFSET(type, field) __builtin_offsetof(type, field)

kernel void layouts(global uint *out) {
    uint all[] = {
        sizeof(particle), OFFSET(particle, position), OFFSET(particle, count),
        sizeof(struct record), OFFSET(struct record, length), OFFSET(struct record, range),
        sizeof(nested), OFFSET(nested, inner), OFFSET(nested, either), OFFSET(nested, step), OFFSET(nested, wide),
        sizeof(narrow), OFFSET(narrow, second),
    };
    for (int index = 0; index < 13; index++) out[index] = all[index];
}

/* Adds up one of each [scalar].
       This indented line is no doctest. */
kernel void scalars(global double *out, char a, uchar b, short c, unsigned short d, int e, unsigned f, long g, ulong h,
                    float i, double j) {
    *out = a + b + c + d + e + (double)f + g + h + i + j;
}

kernel void vectors(global float4 *out, float3 three, int2 two, uchar16 sixteen, constant float3 *threes) {
    *out = (float4)(three + threes[1], two.y + sixteen.sf);
}

kernel void structs(global particle *out, particle by_value, constant nested *from, constant struct record *packed,
                    global const narrow *small, operation step) {
    *out = by_value;
    out->position += from->inner[1].position * (step == NEGATE ? -1.0f : 1.0f);
    out->count += from->wide + from->either.whole + packed[1].length + small[1].second;
}

kernel void pointers(global float *out, global const half *halves, global void *anything, global const int *maybe,
                     global const int table[], constant short (*rows)[3]) {
    *out = vload_half(1, halves) + *(global int *)anything + (maybe ? *maybe : 1000) + table[1] + rows[1][2];
}

// The odd sizes before the wide types show whether each argument is aligned.
kernel void shared(global double *out, local char *bytes, local double16 *wide, local short *shorts, local particle *many) {
    local char own[3];
    int id = get_local_id(0), other = (id + 1) % get_local_size(0);
    own[id % 3] = 1;
    bytes[id] = id;
    wide[id] = (double16)(id + 0.5);
    shorts[id] = 10 * id;
    many[id].position = (float3)(100 * id);
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong misaligned = (ulong)wide % 128 + (ulong)many % 16;
    out[id] = own[0] + bytes[other] + wide[other].sf + shorts[other] + many[other].position.z + 1e6 * misaligned;
}

kernel void images(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, 2.0f * read_imagef(in, sampler, at + (int2)(1, 0)));
}

kernel void type(global int *self, int fn, int t, int T, int _) { *self = fn * 1000 + t * 100 + T * 10 + _; }
kernel void twoWords(global int *out) { *out = 1; }
kernel void two_words(global int *out) { *out = 2; }

kernel void maths(global float *x) {
    size_t id = get_global_id(0);
    x[id] = sin(x[id]) * x[id] + sqrt(x[id]) / (x[id] + 3.0f) - exp(-x[id]) * 0.1f;
}

kernel void any_size(global uint *out) {
    out[0] = get_local_size(0), out[1] = get_local_size(1), out[2] = get_global_size(0), out[3] = get_global_offset(0);
}

__attribute__((reqd_work_group_size(2 * 2, 1, 1))) kernel void fixed_size(global uint *out) { out[0] = get_local_size(0); }

#if defined(cl_khr_global_int32_base_atomics) && !defined(__A_DEVICE_THAT_NOBODY_HAS__)
kernel void usual(global int *out) { *out = 1; }
#else
kernel void unusual(global int *out) { *out = 2; }
#endif

typedef int gnu_pair __attribute__((vector_size(8)));
kernel void unbound(global int *out, gnu_pair by_value) { *out = by_value[1]; }
