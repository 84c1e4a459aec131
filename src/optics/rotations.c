#include "optics/rotations.h"

#include "base/numeric.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

const char *const TOPOLOGY_NAMES[] = {"reck", "clements", "francis", nullptr};

// Well above the rounding of a large single-precision matrix.
constexpr double LARGEST_DEFECT = 1e-4;

// Column rotations fill the mesh from its input, and row rotations from its output.
typedef struct {
    MeshLayout *layout;
    int from_input, from_output;
} Builder;

static void eliminate(Builder *builder, int a, int b, Elimination step) {
    MeshLayout *layout = builder->layout;
    const int index = builder->from_input + builder->from_output;
    step.mzi = step.of_rows ? layout->count - ++builder->from_output : builder->from_input++;
    layout->mzis[step.mzi] = (Mzi){a, .b = b};
    step.first = step.clears_a ? 0 : step.line;
    step.count = step.clears_a ? step.line + 1 : layout->size - step.line;
    layout->eliminations[index] = step;
}

static void order_mzis(Topology topology, MeshLayout *layout) {
    Builder builder = {layout, 0, 0};
    const int n = layout->size;
    for (int i = 0; i < n - 1; i++)
        if (topology != TOPOLOGY_CLEMENTS)
            for (int j = n - 1; j > i; j--)
                eliminate(&builder, topology == TOPOLOGY_RECK ? j - 1 : i, j,
                          (Elimination){.line = i});
        else
            for (int j = 0; j <= i; j++)
                if (i % 2 == 0)
                    eliminate(&builder, i - j, i - j + 1,
                              (Elimination){.clears_a = true, .line = n - 1 - j});
                else
                    eliminate(&builder, n + j - i - 2, n + j - i - 1,
                              (Elimination){.of_rows = true, .line = j});
}

static void join(Mzi *mzis, int first, int second) {
    for (int i = 0; i < mzis[first].neighbour_count; i++)
        if (mzis[first].neighbours[i] == second)
            return;
    mzis[first].neighbours[mzis[first].neighbour_count++] = second;
    mzis[second].neighbours[mzis[second].neighbour_count++] = first;
}

// Neighbours share a wire in adjacent columns, or stand next to each other in one column.
static bool place_mzis(Context *context, MeshLayout *layout) {
    SCOPED_ARENA(scratch, context);
    const size_t n = (size_t)layout->size;
    int *last = NEW(&scratch, int, n), *at = NEW(&scratch, int, 2 * n * n); // both hold index + 1
    TRY(last && at);
    for (int i = 0; i < layout->count; i++) {
        Mzi *mzi = &layout->mzis[i];
        const int before[2] = {last[mzi->a] - 1, last[mzi->b] - 1};
        for (int side = 0; side < 2; side++)
            if (before[side] >= 0)
                mzi->column = MAX(mzi->column, layout->mzis[before[side]].column + 1);
        for (int side = 0; side < 2; side++)
            if (before[side] >= 0 && layout->mzis[before[side]].column + 1 == mzi->column)
                join(layout->mzis, i, before[side]);
        last[mzi->a] = last[mzi->b] = i + 1;
        if ((size_t)mzi->column < 2 * n) // only francis goes deeper, with one MZI to a column
            at[mzi->column * n + mzi->a] = i + 1;
        layout->depth = MAX(layout->depth, mzi->column + 1);
    }
    for (const int *column = at; column < at + 2 * n * n; column += n)
        for (int wire = 0, above = 0; wire < layout->size; wire++) {
            if (column[wire] && above)
                join(layout->mzis, column[wire] - 1, above - 1);
            above = column[wire] ? column[wire] : above;
        }
    return true;
}

static void trace_inputs(MeshLayout *layout) {
    int low[MAX_MESH_SIZE], high[MAX_MESH_SIZE];
    for (int wire = 0; wire < layout->size; wire++)
        low[wire] = high[wire] = wire;
    for (Mzi *mzi = layout->mzis; mzi < layout->mzis + layout->count; mzi++) {
        mzi->first_input = low[mzi->a] = low[mzi->b] = MIN(low[mzi->a], low[mzi->b]);
        high[mzi->a] = high[mzi->b] = MAX(high[mzi->a], high[mzi->b]);
        mzi->inputs = high[mzi->a] + 1 - mzi->first_input;
    }
}

bool mesh_layout_create(Arena *arena, Topology topology, int size, MeshLayout *layout) {
    const int count = size * (size - 1) / 2;
    *layout = (MeshLayout){size, count, 0, NEW(arena, Mzi, count), NEW(arena, Elimination, count)};
    TRY(layout->mzis && layout->eliminations);
    order_mzis(topology, layout);
    trace_inputs(layout);
    return place_mzis(arena->context, layout);
}

static double wrap(double phase) {
    phase -= 2 * PI * floor(phase / (2 * PI));
    return phase >= 0 && phase < 2 * PI ? phase + 0.0 : 0;
}

static bool check_orthogonal(Context *context, int n, const double *matrix, double *product,
                             double *defect) {
    cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, n, n, 1, matrix, n, 0, product, n);
    *defect = 0;
    for (size_t i = 0; i < (size_t)n; i++)
        for (size_t j = i; j < (size_t)n; j++) {
            const double error = fabs(product[i * n + j] - (i == j));
            *defect = isnan(error) ? INFINITY : MAX(*defect, error);
        }
    return *defect <= LARGEST_DEFECT ||
           REFUSE(context,
                  "the matrix is not orthogonal: M^T M differs from the identity by up to "
                  "%.3g (the limit is %g); take its SVD first",
                  *defect, LARGEST_DEFECT);
}

bool mesh_decompose(Context *context, const MeshLayout *layout, const double *matrix,
                    double *phases, double *signs, double *defect) {
    SCOPED_ARENA(scratch, context);
    const int n = layout->size, stride = n | 8; // an odd number of cache lines, for the row steps
    double *columns = NEW(&scratch, double, (size_t)n *stride);
    TRY(columns && check_orthogonal(context, n, matrix, columns, defect));
    for (size_t column = 0; column < (size_t)n; column++)
        cblas_dcopy(n, matrix + column, n, columns + column * stride, 1);
    const Elimination *end = layout->eliminations + layout->count;
    for (const Elimination *step = layout->eliminations; step < end; step++) {
        const size_t across = step->of_rows ? 1 : stride, along = step->of_rows ? stride : 1;
        double *a = columns + layout->mzis[step->mzi].a * across,
               *b = columns + layout->mzis[step->mzi].b * across;
        const double at_a = a[step->line * along], at_b = b[step->line * along];
        const double phase = phases[step->mzi] =
            step->clears_a ? atan2(-at_a, at_b) : atan2(at_b, at_a);
        cblas_drot(n, a, (int)along, b, (int)along, cos(phase), sin(phase));
    }
    for (size_t i = 0; i < (size_t)n; i++)
        signs[i] = columns[i * stride + i] < 0 ? -1 : 1;
    // A row rotation is undone on the far side of the signs, and turns round if they differ.
    for (const Elimination *step = layout->eliminations; step < end; step++) {
        const Mzi *mzi = &layout->mzis[step->mzi];
        phases[step->mzi] =
            wrap(phases[step->mzi] * (step->of_rows ? -signs[mzi->a] * signs[mzi->b] : 1));
    }
    return true;
}

void mesh_rebuild(const MeshLayout *layout, const double *phases, const double *signs,
                  double *matrix) {
    const size_t n = (size_t)layout->size;
    memset(matrix, 0, n * n * sizeof *matrix);
    for (size_t i = 0; i < n; i++)
        matrix[i * n + i] = 1;
    for (int i = 0; i < layout->count; i++)
        cblas_drot((int)n, matrix + layout->mzis[i].a * n, 1, matrix + layout->mzis[i].b * n, 1,
                   cos(phases[i]), sin(phases[i]));
    for (size_t i = 0; i < n; i++)
        cblas_dscal((int)n, signs[i], matrix + i * n, 1);
}

// Taking pi from a phase flips both its wires. The flips travel on to the output.
void mesh_fold(const MeshLayout *layout, double *phases, double *signs) {
    bool flipped[MAX_MESH_SIZE] = {};
    for (int i = 0; i < layout->count; i++) {
        const int a = layout->mzis[i].a, b = layout->mzis[i].b;
        phases[i] = wrap(flipped[a] != flipped[b] ? -phases[i] : phases[i]);
        if (phases[i] >= PI) {
            phases[i] -= PI;
            flipped[a] = !flipped[a];
            flipped[b] = !flipped[b];
        }
    }
    for (int i = 0; i < layout->size; i++)
        signs[i] *= flipped[i] ? -1 : 1;
}
