#include "api/examples.h"

#include "base/numeric.h"
#include "formats/quantity.h"

// The first is the default.
// clang-format off
static const Example EXAMPLES[] = {
    {"multitask", (const char[]){
#embed "../../examples/multitask.yaml" suffix(, 0)
    }},
    {"demo", (const char[]){
#embed "../../examples/demo.yaml" suffix(, 0)
    }},
    {"quick", (const char[]){
#embed "../../examples/quick.yaml" suffix(, 0)
    }},
    {"periodic", (const char[]){
#embed "../../examples/periodic.yaml" suffix(, 0)
    }},
    {"single-digits", (const char[]){
#embed "../../examples/single-digits.yaml" suffix(, 0)
    }},
    {"single-fashion", (const char[]){
#embed "../../examples/single-fashion.yaml" suffix(, 0)
    }},
    {"three-tasks", (const char[]){
#embed "../../examples/three-tasks.yaml" suffix(, 0)
    }},
    {"misaligned", (const char[]){
#embed "../../examples/misaligned.yaml" suffix(, 0)
    }},
    {"thz", (const char[]){
#embed "../../examples/thz.yaml" suffix(, 0)
    }},
    {"lens", (const char[]){
#embed "../../examples/lens.yaml" suffix(, 0)
    }},
    {"mesh", (const char[]){
#embed "../../examples/mesh.yaml" suffix(, 0)
    }},
};
// clang-format on

const Example *example_find(Context *context, const char *name) {
    const char *names[COUNT_OF(EXAMPLES) + 1] = {};
    for (int i = 0; i < COUNT_OF(EXAMPLES); i++)
        names[i] = EXAMPLES[i].name;
    int index = 0;
    TRY(!name || choice_parse(context, name, names, &index) || BLAME(context, "example"));
    return &EXAMPLES[index];
}
