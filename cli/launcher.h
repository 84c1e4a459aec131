// What mpirun or srun, if one of them started the command, has left in its environment.
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include <optonn.h>

// Joins the other ranks, if there are any.
onn_status launcher_join(onn_context *context, int *rank);

// Unasked, mpirun binds each of one or two ranks to one core, which leaves the other cores idle.
void launcher_undo_default_binding();

#endif
