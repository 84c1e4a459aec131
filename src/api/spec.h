#ifndef ONN_API_SPEC_H
#define ONN_API_SPEC_H

#include "api/call.h"
#include "spec/spec.h"

struct onn_spec {
    Spec inner;
};

#endif
