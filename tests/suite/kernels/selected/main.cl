#define TENS "tens.h"
#include HEADER
#define DONE

kernel void answer(global int *out) { out[get_global_id(0)] = VALUE; }
