// What every generated kernel takes. Its typed launches serve them all.
kernel void combine(global const T *a, global const T *b, global T *out, uint count) {}
