#include "simulation/simulator.h"

#include "base/memory.h"
#include "base/numeric.h"
#include "plan/passage.h"
#include "plan/planner.h"

#include <string.h>

struct CachedKernel {
    Gap gap;
    Kernel kernel;
    CachedKernel *older;
};

double simulator_bytes(const Context *context, const Plan *plan) {
    double building = 0;
    for (int i = 0; i < plan->circuit.kernel_count; i++)
        building = fmax(building, (1 + 2 * plan->passages[i]->finer) *
                                      kernel_bytes(&plan->circuit.kernels[i]));
    return building + screens_bytes(context, plan) + engine_bytes(context, &plan->circuit);
}

Simulator *simulator_create(Arena *arena, const Bench *bench, const PlanRequest *request,
                            KernelCache *cache) {
    Context *context = arena->context;
    Simulator *simulator = NEW(arena, Simulator, 1);
    TRY(simulator);
    *simulator = (Simulator){.context = context, .cache = cache};
    TRY(plan_create(arena, bench, request, &simulator->plan));
    TRY(memory_check(context, simulator_bytes(context, &simulator->plan),
                     fidelity_of(request->physics, request->oversampling).name,
                     "use a smaller optics.grid or optics.oversample"));
    TRY(simulator->engine = engine_create(arena, &simulator->plan.circuit));
    TRY(simulator->screens = screens_create(arena, &simulator->plan, simulator->engine));
    TRY(simulator->poses = NEW(arena, Pose, bench->element_count));
    TRY(simulator->moved = NEW(arena, bool, bench->element_count));
    return simulator;
}

static const Kernel *find_kernel(Arena *scratch, const Simulator *simulator,
                                 const Passage *passage) {
    const Plan *plan = &simulator->plan;
    KernelCache *cache = simulator->cache;
    const Gap gap = passage_gap(plan, passage, &simulator->conditions);
    const bool caches = cache && passage_is_bare_gap(plan, passage) && passage->members.count > 0 &&
                        !(plan->sampling.freedom & FREE_GAPS) &&
                        gap.wavelength == plan->bench->wavelength;
    for (const CachedKernel *cached = caches ? cache->newest : nullptr; cached;
         cached = cached->older)
        if (gaps_are_equal(&cached->gap, &gap))
            return &cached->kernel;
    Arena *owner = caches ? cache->arena : scratch;
    CachedKernel *made = NEW(owner, CachedKernel, 1);
    TRY(made);
    TRY(passage_kernel(owner, plan, passage, &simulator->conditions, &made->kernel));
    if (caches) {
        made->gap = gap;
        made->older = cache->newest;
        cache->newest = made;
    }
    return &made->kernel;
}

static bool update_kernel(const Simulator *simulator, int index, bool changed) {
    const Passage *passage = simulator->plan.passages[index];
    for (int i = 0; i < passage->members.count; i++)
        changed |= simulator->moved[passage->members.at[i]];
    if (!changed)
        return true;
    SCOPED_ARENA(scratch, simulator->context);
    const Kernel *kernel = find_kernel(&scratch, simulator, passage);
    TRY(kernel);
    return simulator->engine->ops->set_kernel(simulator->engine, index, kernel);
}

bool simulator_set(Simulator *simulator, const Conditions *conditions) {
    const bool all = !simulator->is_set ||
                     conditions->wavelength != simulator->conditions.wavelength ||
                     conditions->noise.splitter != simulator->conditions.noise.splitter;
    for (int i = 0; i < simulator->plan.bench->element_count; i++) {
        const Pose pose = conditions_pose(conditions, i);
        simulator->moved[i] = all;
        for (PoseField field = 0; field < POSE_SIZE; field++)
            simulator->moved[i] |= pose.of[field] != simulator->poses[i].of[field];
        simulator->poses[i] = pose;
    }
    simulator->conditions = *conditions;
    simulator->conditions.poses = simulator->poses;
    simulator->is_set = false;
    for (int i = 0; i < simulator->plan.circuit.kernel_count; i++)
        TRY(update_kernel(simulator, i, all));
    screens_load(simulator->screens, &simulator->conditions, simulator->moved);
    return simulator->is_set = true;
}

bool simulator_collect(const Simulator *simulator, float *on_phases, Pose *on_poses) {
    if (on_poses)
        memset(on_poses, 0, simulator->plan.bench->element_count * sizeof *on_poses);
    screens_collect(simulator->screens, &simulator->conditions, on_phases, on_poses);
    return engine_check(simulator->engine);
}

bool simulator_find_fields(const Simulator *simulator, Batch batch, float complex *fields) {
    SCOPED_ARENA(scratch, simulator->context);
    const size_t bytes =
        batch.count * circuit_output_area(&simulator->plan.circuit) * sizeof *fields;
    Buffer buffer;
    TRY(buffer_wrap(&scratch, fields, bytes, &buffer));
    batch.fields = buffer.device;
    TRY(simulator_run(simulator, &batch));
    buffer_download(simulator->context, &buffer, bytes);
    return engine_check(simulator->engine);
}
