#include "base/team.h"

#include <string.h>
#include <zlib.h>

bool team_agree(Context *context, const char *text, const char *subject) {
    if (!context->team)
        return true;
    const uLong own = crc32_z(0, (const Bytef *)text, strlen(text));
    uLong first = own;
    team_broadcast(context, &first, sizeof first);
    double dissenters = own != first;
    context->team->sum_doubles(&dissenters, 1);
    return dissenters == 0 ||
           REFUSE(context,
                  "%.0f of %d ranks differ from the first in %s; ranks share one job, so start "
                  "separate jobs separately",
                  dissenters, team_size(context), subject);
}
