// OpenMP and BLAS, which the library shares with the program around it.
#ifndef ONN_API_RUNTIMES_H
#define ONN_API_RUNTIMES_H

#include "base/context.h"

// Before any other use. It may be called again.
void runtimes_prepare();

// Around each public call. BLAS runs under our own threads, so it has one thread while any call
// lasts, and then gets its own number back.
void runtimes_enter(Context *context);
void runtimes_leave();

#endif
