#include "api/call.h"
#include "base/numeric.h"
#include "formats/npy.h"
#include "formats/quantity.h"
#include "optics/rotations.h"

#include <math.h>

typedef struct {
    Topology topology;
    MeshLayout layout;
    double *matrix, *phases, *signs, defect;
} Decomposition;

static bool decompose(Arena *arena, const Array *array, const char *topology,
                      Decomposition *found) {
    Context *context = arena->context;
    const int size = array->shape[0];
    char text[64];
    *found = (Decomposition){.topology = TOPOLOGY_RECK};
    TRY(!topology || choice_parse(context, topology, TOPOLOGY_NAMES, (int *)&found->topology) ||
        BLAME(context, "topology"));
    if (array->rank != 2 || size != array->shape[1] || size < 1 || size > MAX_MESH_SIZE)
        return REFUSE(context, "the shape is %s; give a square matrix of size 1 to %d",
                      array_shape_text(array, text), MAX_MESH_SIZE);
    const size_t area = array_count(array);
    TRY(found->matrix = NEW(arena, double, area));
    TRY(found->phases = NEW(arena, double, area / 2));
    TRY((found->signs = NEW(arena, double, size)) && array_check_finite(context, array));
    for (size_t i = 0; i < area; i++) {
        const double complex value = array_value(array, i);
        if (cimag(value) != 0)
            return REFUSE(context,
                          "the matrix is complex; these meshes take real orthogonal matrices");
        found->matrix[i] = creal(value);
    }
    return mesh_layout_create(arena, found->topology, size, &found->layout) &&
           mesh_decompose(context, &found->layout, found->matrix, found->phases, found->signs,
                          &found->defect);
}

onn_status onn_decompose(onn_context *context, const double *matrix, int size, const char *topology,
                         onn_rotation *rotations, double *signs) {
    Call call = call_begin(context);
    Decomposition found;
    if (!decompose(&call.scratch, &(Array){TYPE_F64, 2, {size, size}, (void *)matrix}, topology,
                   &found))
        return call_end(&call, false);
    for (int i = 0; i < found.layout.count; i++)
        rotations[i] =
            (onn_rotation){found.layout.mzis[i].a, found.layout.mzis[i].b, found.phases[i]};
    for (int i = 0; i < size; i++)
        signs[i] = found.signs[i];
    return call_end(&call, true);
}

static json_t *decompose_file(Arena *arena, const char *path, const char *topology) {
    Array array;
    Decomposition found;
    TRY(npy_read(arena, path, &array));
    TRY(decompose(arena, &array, topology, &found) || BLAME(arena->context, "%s", path));
    const MeshLayout *layout = &found.layout;
    const size_t area = array_count(&array);
    double *rebuilt = NEW(arena, double, area), error = 0;
    TRY(rebuilt);
    mesh_rebuild(layout, found.phases, found.signs, rebuilt);
    for (size_t i = 0; i < area; i++)
        error = MAX(error, fabs(rebuilt[i] - found.matrix[i]));
    json_t *rotations = json_array(), *signs = json_array();
    for (int i = 0; i < layout->count; i++)
        json_array_append_new(
            rotations, json_pack("[iif]", layout->mzis[i].a, layout->mzis[i].b, found.phases[i]));
    for (int i = 0; i < layout->size; i++)
        json_array_append_new(signs, json_integer((int)found.signs[i]));
    return json_hold(arena, json_pack("{s:s, s:i, s:f, s:f, s:o, s:o}", "topology",
                                      TOPOLOGY_NAMES[found.topology], "depth", layout->depth,
                                      "defect", found.defect, "rebuild_error", error, "rotations",
                                      rotations, "signs", signs));
}

onn_status onn_decompose_file(onn_context *context, const char *path, const char *topology,
                              const char **json) {
    Call call = call_begin(context);
    return call_end_with_json(&call, decompose_file(&call.scratch, path, topology), json);
}
