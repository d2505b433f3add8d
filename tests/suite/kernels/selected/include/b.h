#ifndef DONE
#include "ones.h"
#endif
#include TENS
#define VALUE (TEN + ONE)
