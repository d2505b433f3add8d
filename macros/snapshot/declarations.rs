/// Every kind of type and argument.
pub mod shapes {
    sources: [inline("
enum side { LEFT = -1, RIGHT };
typedef struct {
    char tag;
    // Of [all] parts.
    int count;
    float3 at; // In metres.
} padded;
typedef union { int whole; uchar bytes[6]; } either;
struct __attribute__((packed)) tight { uchar kind; padded inner; either rest; };
// Moves *everything*.
kernel void move(global struct tight *in, enum side to /* <which> way */, float3 by, local int *room, global void *any) {}
#ifdef cl_khr_fp16
kernel void draw(write_only image2d_t out, sampler_t how) {}
#endif
")],
    options: ["-cl-mad-enable"],
    local_sizes: [[64], draw: [8, 8]],
}

mod reusing {
    sources: [inline("#define GROUP (2 * N)\n#define G 9.8f\ntypedef int2 cell; struct key { cell at; };\nkernel void k(struct key one) {}")],
    variants: { only: { N: [4, 8] } },
    define_sets: [{ N: 2, requires: ["cl_khr_fp64"] }],
    local_sizes: [[GROUP]],
    export: [G, cell],
    constants: [GROUP],
    types_from: super::shapes,
    derive: [Hash, bytemuck::Zeroable, serde::Serialize],
}

mod tuned {
    sources: [inline("kernel void k() {}")],
    defines: { TS: [16, 32], EMPTY: "" },
    vendors: { amd: { defines: { TS: 64, WAVE: 1 } } },
}
