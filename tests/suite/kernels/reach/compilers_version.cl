// Expected: entries for all three; a compiler's version is that compiler's own business.
#if defined(__clang_major__) && __clang_major__ < 3
#error too old
#endif
kernel void answer(global int *out) { out[get_global_id(0)] = 42; }
