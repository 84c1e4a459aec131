// Meshes of MZIs as plane rotations, in double precision.
//
// A matrix starts as the identity and takes its rotations in order,
//   (row a, row b) <- (c row a + s row b, c row b - s row a),
// and then has row i multiplied by sign[i].
#ifndef ONN_OPTICS_ROTATIONS_H
#define ONN_OPTICS_ROTATIONS_H

#include "base/arena.h"

typedef enum { TOPOLOGY_RECK, TOPOLOGY_CLEMENTS, TOPOLOGY_FRANCIS, TOPOLOGY_COUNT } Topology;

extern const char *const TOPOLOGY_NAMES[TOPOLOGY_COUNT + 1];

enum { MAX_MESH_SIZE = 2048, MAX_NEIGHBOURS = 6 };

typedef struct {
    int a, b;                // wires, a < b
    int column;              // the earliest that it can stand on the chip
    int first_input, inputs; // those whose light can reach it
    int neighbour_count, neighbours[MAX_NEIGHBOURS];
} Mzi;

// One step of a decomposition: it rotates two columns, or two rows, so as to clear one entry.
typedef struct {
    int mzi;
    bool of_rows;
    bool clears_a;    // rather than b
    int line;         // the entry's other index
    int first, count; // the part of the two lines that earlier steps have not cleared
} Elimination;

typedef struct {
    int size, count, depth;
    Mzi *mzis;
    Elimination *eliminations;
} MeshLayout;

[[nodiscard]] bool mesh_layout_create(Arena *arena, Topology topology, int size,
                                      MeshLayout *layout);

// Leaves `matrix` unchanged. Phases lie in [0, 2 pi). Refuses a matrix that is not orthogonal, and
// reports the largest entry of |M^T M - I|.
[[nodiscard]] bool mesh_decompose(Context *context, const MeshLayout *layout, const double *matrix,
                                  double *phases, double *signs, double *defect);
void mesh_rebuild(const MeshLayout *layout, const double *phases, const double *signs,
                  double *matrix);
// Brings the phases into [0, pi) and changes the signs to match, so the matrix stays the same.
void mesh_fold(const MeshLayout *layout, double *phases, double *signs);

#endif
