// printf's conversions, flags, widths, strings and vectors, and what it returns.
//
// launch: scalars global=1 local=1
// launch: vectors global=1 local=1
// launch: status global=1 local=1 except=Oclgrind
//
// Oclgrind's printf sets no result. The kernel reads what the heap held, which two runs often share.

constant char greeting[] = "from constant memory";

kernel void scalars(global uint *out, global const uint *in) {
    uint n = in[0];
    float x = (float)(n >> 20) / 64.0f;
    printf("int %d %i %u %o %x %X %c\n", (int)n, -7, n, n, n, n, (int)('a' + n % 26));
    printf("sizes %hhd %hhu %hd %hu %ld %lu %lx\n", (char)n, (uchar)n, (short)n, (ushort)n,
           -(long)n * 4099, (ulong)n << 31, (ulong)n << 31);
    printf("flags [%8d] [%-8d] [%08d] [%+d] [% d] [%#x] [%.5d] 100%%\n", 42, 42, 42, 42, 42, 42, 42);
    printf("float %f %.2f %10.3f %e %E %g %a\n", x, -x, x, x, x, x, x);
    printf("special %f %f %f\n", INFINITY, -INFINITY, -0.0f);
    printf("text %s [%8s] [%-8s] [%.3s]\n", "literal", "right", "left", "shortened");
    printf("chosen %s, %s\n", n & 1 ? "odd" : "even", greeting);
    printf("escapes \t \\ \" \x41 \101 \xc3\xa9\n");
    printf("one line ");
    printf("in two calls\n");
}

kernel void vectors(global uint *out, global const uint *in) {
    uint4 n = vload4(0, in);
    printf("int4 %v4hld\n", as_int4(n));
    printf("uchar4 %#v4hhx\n", as_uchar4(n.x));
    printf("short8 %v8hd\n", as_short8(n));
    printf("ulong2 %v2lu\n", as_ulong2(n));
    printf("float4 %.2v4hlf\n", convert_float4(n >> 24) / 4.0f);
}

kernel void status(global uint *out) { out[0] = 10 + printf("status %d\n", 7); }
