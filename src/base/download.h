// One file over HTTP.
#ifndef ONN_BASE_DOWNLOAD_H
#define ONN_BASE_DOWNLOAD_H

#include "base/files.h"

// Gives up on a server that is silent for 20 seconds, and on a file past `limit` bytes.
[[nodiscard]] bool download(Context *context, const char *url, double limit, const char *path);

#endif
