// The limits that Slurm and containers set, through control groups of version 1 or 2.
#ifndef ONN_BASE_CGROUP_H
#define ONN_BASE_CGROUP_H

// Each is the least over the process's own group and its parents, or infinity.
typedef struct {
    double bytes, cores;
} CgroupLimits;

// `process` is a folder like /proc/self.
CgroupLimits cgroup_limits_of(const char *process);
// Of this process, as they were when first asked for.
CgroupLimits cgroup_limits();

#endif
