// The tests' oracle: double precision, dense matrices, no FFT, and a true conjugate adjoint.
#ifndef ONN_BACKEND_REFERENCE_ENGINE_H
#define ONN_BACKEND_REFERENCE_ENGINE_H

#include "backend/engine.h"

[[nodiscard]] Engine *reference_engine_create(Arena *arena, const Circuit *circuit);
double reference_engine_bytes(const Circuit *circuit);

#endif
