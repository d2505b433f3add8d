// Signatures that are hard to assert after the fact. Every compiler must agree with clbake about them.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef enum { LOW, HIGH = 1 << 4, NONE = -1 } level;
typedef struct { float3 at; float length; signed char step; level heat; } body;
typedef struct { int a; } raised __attribute__((aligned(16)));
typedef struct { short x, y; } pair[2];
typedef global const struct chain *link;
typedef float lanes4 __attribute__((ext_vector_type(4)));
typedef write_only image2d_t canvas;
typedef sampler_t picker;

struct chain {
    body bodies[2][3];
    union { uint whole; uchar4 bytes; };
    struct { char3 c; long l; } inner[2];
    enum { FIRST, SECOND } which;
    raised up;
    bool on;
    lanes4 v;
};
struct wide { size_t n; char tail[11]; };
struct never_defined;

#define AL 2
#pragma pack(push, AL)
struct narrow { char c; int i; };
#pragma pack(pop)

kernel void none(void) {}
kernel void values(body b, level l, signed char c, unsigned long int u, char16 v, const float3 f) {}
kernel void pointers(link a, constant struct narrow *__restrict b, global volatile pair *c, global raised *d,
                     global const half *h, global void *v, global float rows[][4]) {}
kernel void shared(local size_t *a, local struct wide *b, local void *c, local body *d) {}
kernel void images(read_only image2d_t a, canvas b, sampler_t c, picker d) {}
kernel void clamp_all(global body *body, int min, float dot) { body->length = dot + min; }
__attribute__((reqd_work_group_size(4, 1, 1))) kernel void sized(global int *out) { *out = __LINE__; }

#ifndef __cplusplus
kernel void incomplete(global struct never_defined *a, local struct never_defined *b) {}
kernel void own_tag(global struct unheard_of *a, global float *b, int c) {}
#endif

#define FILL(T) kernel void fill_##T(global T *out, T value) { *out = value; }
FILL(int) FILL(float4)

#ifdef cl_khr_fp64
struct precise { double d; char c; };
kernel void with_double(global struct precise *p, double2 x) { p->d = x.y; }
#endif

#if defined(__A_DEVICE_THAT_NOBODY_HAS__)
struct absent { int a; };
kernel void missing(global struct absent *a) {}
kernel void either(global int *a) {}
#else
kernel void either(global int *a) {}
#endif

#if __OPENCL_C_VERSION__ >= 200 || defined(__cplusplus)
struct counter { atomic_int n; };
kernel void counts(global atomic_uint *a, global struct counter *b) {}
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : disable
#endif

// None of these may reach the assertions.
#define heat 1
#define body int
#define value ,
#define T 2
#pragma pack(1)
