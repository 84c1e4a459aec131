#include "base/module.h"

#include <dlfcn.h>
#include <stdio.h>

const void *module_load(Context *context, const char *name, const char *needs) {
    char file[64];
    snprintf(file, sizeof file, "liboptonn-%s.so", name);
    void *module = dlopen(file, RTLD_NOW | RTLD_GLOBAL); // Open MPI's plug-ins need its symbols
    const void *table = module ? dlsym(module, "ONN_MODULE") : nullptr;
    if (!table)
        context_set_error(context, STATUS_BAD_INPUT,
                          "cannot load the %s module (%s); build optonn where %s is installed",
                          name, dlerror(), needs);
    return table;
}
