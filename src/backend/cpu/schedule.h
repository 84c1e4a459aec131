// The order in which a strip of lines goes through one stage, using few line buffers.
#ifndef ONN_BACKEND_CPU_SCHEDULE_H
#define ONN_BACKEND_CPU_SCHEDULE_H

#include "backend/circuit.h"

typedef enum {
    MOVE_ARRIVE, // finishes `link`, into line `to`
    MOVE_SCREEN, // line `from`, times `screen`, into line `to`
    MOVE_ADD,    // line `from` onto line `to`
    MOVE_DEPART, // begins `link`, from line `from`
} MoveKind;

typedef struct {
    MoveKind kind;
    int from, to;
    int link; // of MOVE_SCREEN: the one that brings the light on the way forward
    int screen;
    bool saves; // it is the first to take that link's field
} Move;

typedef struct {
    int count, lines;
    Move *moves;
} Schedule;

// A link's field takes the place of the one with the same number, which is therefore read first.
[[nodiscard]] bool schedule_create(Arena *arena, const Stage *stage, bool backward,
                                   Schedule *schedule);

#endif
