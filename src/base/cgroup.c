#include "base/cgroup.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 2 * PATH_MAX };

static FILE *open_in(const char *folder, const char *name) {
    char path[LINE_SIZE];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < LINE_SIZE ? fopen(path, "re")
                                                                          : nullptr;
}

// The nth word of a file. No limit is spelt "max" or -1, or the file is missing.
static double read_limit(const char *folder, const char *name, int word) {
    char text[64] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return INFINITY;
    const char *start = fgets(text, sizeof text, file);
    fclose(file);
    for (; start && word > 0; word--)
        start = strchr(start + 1, ' ');
    const double limit = start ? strtod(start, nullptr) : 0;
    return limit > 0 ? limit : INFINITY;
}

static void tighten(const char *group, CgroupLimits *limits) {
    const double bytes =
        fmin(read_limit(group, "memory.max", 0), read_limit(group, "memory.limit_in_bytes", 0));
    const double quota =
        fmin(read_limit(group, "cpu.max", 0), read_limit(group, "cpu.cfs_quota_us", 0));
    const double period =
        fmin(read_limit(group, "cpu.max", 1), read_limit(group, "cpu.cfs_period_us", 0));
    limits->bytes = fmin(limits->bytes, bytes);
    if (isfinite(period))
        limits->cores = fmin(limits->cores, quota / period);
}

// Whether a mount's options name the first of a line's controllers.
static bool mounts_controller(const char *options, const char *controllers) {
    const size_t length = strcspn(controllers, ",");
    for (const char *comma = strchr(options, ','); comma; comma = strchr(comma + 1, ','))
        if (strcspn(comma + 1, ",") == length && strncmp(comma + 1, controllers, length) == 0)
            return true;
    return false;
}

// A container's mount starts at its own group, `root`, and hides the parents.
static void climb(const char *mount_point, const char *root, const char *group,
                  CgroupLimits *limits) {
    const size_t hidden = root[1] ? strlen(root) : 0;
    char folder[LINE_SIZE];
    if (strncmp(group, root, hidden) != 0 || (group[hidden] && group[hidden] != '/') ||
        snprintf(folder, sizeof folder, "%s%s/", mount_point, group + hidden) >= LINE_SIZE)
        return;
    for (char *slash; (slash = strrchr(folder + strlen(mount_point), '/'));) {
        *slash = '\0';
        tighten(folder, limits);
    }
}

// Version 2 has one tree, and names no controllers.
static void follow_group(const char *process, const char *controllers, const char *group,
                         CgroupLimits *limits) {
    FILE *mounts = open_in(process, "mountinfo");
    if (!mounts)
        return;
    char line[LINE_SIZE], root[1024], mount_point[1024], type[16], options[256];
    while (fgets(line, sizeof line, mounts)) {
        const char *details = strstr(line, " - ");
        if (!details || sscanf(line, "%*s %*s %*s %1023s %1023s", root, mount_point) != 2 ||
            sscanf(details, " - %15s %*s %255s", type, options) != 2)
            continue;
        if (*controllers ? strcmp(type, "cgroup") == 0 && mounts_controller(options, controllers)
                         : strcmp(type, "cgroup2") == 0)
            climb(mount_point, root, group, limits);
    }
    fclose(mounts);
}

CgroupLimits cgroup_limits_of(const char *process) {
    CgroupLimits limits = {.bytes = INFINITY, .cores = INFINITY};
    FILE *groups = open_in(process, "cgroup");
    if (!groups)
        return limits;
    for (char line[LINE_SIZE]; fgets(line, sizeof line, groups);) { // number:controllers:group
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group)
            follow_group(process, controllers, group, &limits);
    }
    fclose(groups);
    return limits;
}

static CgroupLimits own_limits;

static void read_own_limits() {
    own_limits = cgroup_limits_of("/proc/self");
}

CgroupLimits cgroup_limits() {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_limits);
    return own_limits;
}
