#include "base/ranks.h"

#include <string.h>
#include <zlib.h>

bool ranks_agree(Context *context, const char *text, const char *subject) {
    if (!context->ranks)
        return true;
    const uLong own = crc32_z(0, (const Bytef *)text, strlen(text));
    uLong first = own;
    ranks_broadcast(context, &first, sizeof first);
    double dissenters = own != first;
    context->ranks->sum_doubles(&dissenters, 1);
    return dissenters == 0 ||
           REFUSE(context,
                  "%.0f of %d ranks differ from the first in %s; ranks share one job, so start "
                  "separate jobs separately",
                  dissenters, rank_count(context), subject);
}
