// Trees of files laid out as the kernel lays out its control groups.
#include "base/cgroup.h"
#include "base/drafts.h"
#include "base/files.h"
#include "check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *text;
} File;

// `mounts` has up to two lines, where %s stands for the tree's folder.
static CgroupLimits limits_in(const char *groups, const char *mounts, const File *files) {
    SCOPED_ARENA(arena, &(Context){});
    char root[] = "/tmp/optonn-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    const File process[] = {{.name = "cgroup", .text = groups},
                            {.name = "mountinfo", .text = arena_format(&arena, mounts, root, root)},
                            {}};
    const File *const lists[] = {process, files};
    for (int i = 0; i < 2; i++)
        for (const File *file = lists[i]; file->name; file++) {
            const char *path = arena_format(&arena, "%s/%s", root, file->name);
            assert_true(folder_create(arena.context, path_parent(&arena, path)));
            assert_true(file_write_text(arena.context, path, file->text));
        }
    const CgroupLimits limits = cgroup_limits_of(root);
    folder_remove(root);
    return limits;
}

static void version_2_takes_the_least_of_the_parents(void **) {
    const CgroupLimits limits =
        limits_in("0::/job/step\n", "30 20 0:26 / %s/v2 rw shared:4 - cgroup2 cgroup2 rw\n",
                  (File[]){{"v2/job/step/memory.max", "max\n"},
                           {"v2/job/step/cpu.max", "max 100000\n"},
                           {"v2/job/memory.max", "5000\n"},
                           {"v2/job/cpu.max", "150000 100000\n"},
                           {"v2/other/memory.max", "1\n"},
                           {"v2/memory.max", "9000\n"},
                           {}});
    assert_true(limits.bytes == 5000 && limits.cores == 1.5);
}

static void version_1_has_a_tree_for_each_controller(void **) {
    const CgroupLimits limits =
        limits_in("5:cpuset:/\n4:memory:/slurm/job\n3:cpu,cpuacct:/box\n0::/\n",
                  "31 20 0:27 / %s/memory rw - cgroup cgroup rw,memory\n"
                  "32 20 0:28 /box %s/cpu rw - cgroup cgroup rw,cpu,cpuacct\n",
                  (File[]){{"memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n"},
                           {"memory/slurm/memory.limit_in_bytes", "7000\n"},
                           {"memory/box/memory.limit_in_bytes", "1\n"},
                           {"cpu/cpu.cfs_quota_us", "200000\n"},
                           {"cpu/cpu.cfs_period_us", "50000\n"},
                           {}});
    assert_true(limits.bytes == 7000 && limits.cores == 4);
}

static void no_limit_is_infinite(void **) {
    const CgroupLimits limits = limits_in(
        "1:cpu:/\n", "32 20 0:28 / %s/cpu rw - cgroup cgroup rw,cpu\n",
        (File[]){{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}, {}});
    assert_true(isinf(limits.bytes) && isinf(limits.cores));
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(version_2_takes_the_least_of_the_parents),
                                       cmocka_unit_test(version_1_has_a_tree_for_each_controller),
                                       cmocka_unit_test(no_limit_is_infinite)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
