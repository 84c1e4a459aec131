#include "simulation/screens.h"

#include "backend/buffer.h"
#include "optics/resample.h"

#include <string.h>

// Of a pose, for the derivative of an element's transmission: a shift in samples, and any other as
// a share of its scale.
constexpr double SHIFT_STEP = 0.02;
constexpr double RELATIVE_STEP = 1e-4;
constexpr double PHASE_STEP = 0.01;

// One thread's.
typedef struct {
    Buffer values[2], gradient[2];
    Planes factor;
    float *scratch[3];
} Workspace;

struct Screens {
    const Context *context;
    const Plan *plan;
    Engine *engine;
    Planes *surroundings; // for each screen with a mask: the other elements' product, if any
    int threads;
    Workspace *workspaces;
    bool loaded;
};

// One screen, on one thread.
typedef struct {
    const Screens *screens;
    const Workspace *own;
    const Conditions *conditions;
    const Members *members;
    int index;
    size_t area;
    int nudged; // an element whose pose is `nudged_pose` instead
    Pose nudged_pose;
} Job;

static Planes planes_of(const Buffer buffers[2]) {
    return (Planes){.re = buffers[0].host, .im = buffers[1].host};
}

static Setting setting_of(const Job *job, int element) {
    const Plan *plan = job->screens->plan;
    return (Setting){.context = job->screens->context,
                     .element = &plan->bench->elements[element],
                     .sampling = &plan->sampling,
                     .conditions = job->conditions,
                     .pose = element == job->nudged ? job->nudged_pose
                                                    : conditions_pose(job->conditions, element),
                     .subsamples =
                         plan->sampling.oversampling / screen_grain(&plan->circuit, job->index),
                     .scratch = {job->own->scratch[0], job->own->scratch[1], job->own->scratch[2]}};
}

static int trained_member(const Plan *plan, const Members *members) {
    for (int i = 0; i < members->count; i++)
        if (element_is_trained(plan_member(plan, members, i)))
            return members->at[i];
    return NO_ELEMENT;
}

static void multiply(Planes values, Planes factor, bool conjugate, size_t area) {
    const float sign = conjugate ? -1 : 1;
#pragma omp simd
    for (size_t i = 0; i < area; i++) {
        const float re = values.re[i], im = values.im[i];
        values.re[i] = re * factor.re[i] - im * sign * factor.im[i];
        values.im[i] = im * factor.re[i] + re * sign * factor.im[i];
    }
}

static void scale(Planes values, double complex gain, size_t area) {
    const float gain_re = (float)creal(gain), gain_im = (float)cimag(gain);
    if (gain == 1)
        return;
#pragma omp simd
    for (size_t i = 0; i < area; i++) {
        const float re = values.re[i], im = values.im[i];
        values.re[i] = re * gain_re - im * gain_im;
        values.im[i] = im * gain_re + re * gain_im;
    }
}

static double complex gain_of(const Job *job) {
    double complex gain = 1;
    for (int i = 0; i < job->members->count; i++) {
        const Setting setting = setting_of(job, job->members->at[i]);
        gain *= setting.element->kind->gain ? setting.element->kind->gain(&setting) : 1;
    }
    return gain;
}

// The product of the transmissions, less that of `skipped`.
static void transmit_all(const Job *job, int skipped, Planes product) {
    bool begun = false;
    for (int i = 0; i < job->members->count; i++) {
        const Setting setting = setting_of(job, job->members->at[i]);
        if (job->members->at[i] == skipped || !setting.element->kind->transmit)
            continue;
        setting.element->kind->transmit(&setting, begun ? job->own->factor : product);
        if (begun)
            multiply(product, job->own->factor, false, job->area);
        begun = true;
    }
    for (size_t i = 0; !begun && i < job->area; i++) {
        product.re[i] = 1;
        product.im[i] = 0;
    }
}

static void load_screen(const Job *job, const bool *moved) {
    const Screens *screens = job->screens;
    const int mask = trained_member(screens->plan, job->members);
    const Planes values = planes_of(job->own->values),
                 surroundings = screens->surroundings[job->index];
    bool changed = !screens->loaded;
    for (int i = 0; i < job->members->count; i++)
        changed |= job->members->at[i] != mask && moved[job->members->at[i]];
    if (mask == NO_ELEMENT && !changed)
        return;
    if (mask == NO_ELEMENT) {
        transmit_all(job, NO_ELEMENT, values);
    } else {
        const Setting setting = setting_of(job, mask);
        if (changed && surroundings.re)
            transmit_all(job, mask, surroundings);
        setting.element->kind->transmit(&setting, values);
        if (surroundings.re)
            multiply(values, surroundings, false, job->area);
    }
    scale(values, screens->plan->planes[job->index + 1].probes == NO_PLANE ? gain_of(job) : 0,
          job->area);
    for (int part = 0; part < 2; part++)
        buffer_upload(screens->context, &job->own->values[part], job->area * sizeof(float));
    screens->engine->ops->set_screen(screens->engine, job->index, job->own->values[0].device,
                                     job->own->values[1].device);
}

static Job job_for(const Screens *screens, const Conditions *conditions, int thread, int screen) {
    return (Job){.screens = screens,
                 .own = &screens->workspaces[thread],
                 .conditions = conditions,
                 .members = &screens->plan->planes[screen + 1].members,
                 .index = screen,
                 .area = screen_area(&screens->plan->circuit, screen),
                 .nudged = NO_ELEMENT};
}

void screens_load(Screens *screens, const Conditions *conditions, const bool *moved) {
#pragma omp parallel for num_threads(screens->context->threads) if (screens->threads > 1)
    for (int thread = 0; thread < screens->threads; thread++)
        for (int screen = thread; screen < screens->plan->circuit.screen_count;
             screen += screens->threads) {
            const Job job = job_for(screens, conditions, thread, screen);
            load_screen(&job, moved);
        }
    screens->loaded = true;
}

// How much the loss would rise, to first order, if the screen's coefficients were added to it.
static double along_gradient(const Job *job) {
    const Planes values = planes_of(job->own->values), gradient = planes_of(job->own->gradient);
    transmit_all(job, NO_ELEMENT, values);
    double complex sum = 0;
    for (size_t i = 0; i < job->area; i++)
        sum += __builtin_complex(
            (double)gradient.re[i] * values.re[i] + (double)gradient.im[i] * values.im[i],
            (double)gradient.re[i] * values.im[i] - (double)gradient.im[i] * values.re[i]);
    return creal(sum * gain_of(job));
}

static double pose_step(const Plan *plan, const Element *element, PoseField field) {
    const double shift = SHIFT_STEP * plan_spacing(plan);
    if (field == POSE_ROTATION)
        return shift /
               fmax(plan_spacing(plan), fmax(plan_half_width(plan, 0), plan_half_width(plan, 1)));
    if (field == POSE_LENGTH)
        return RELATIVE_STEP * fabs(element->lengths[0]);
    return field == POSE_PHASE ? PHASE_STEP : shift;
}

static void add_pose_gradients(Job job, Pose *on_poses) {
    const Plan *plan = job.screens->plan;
    for (int i = 0; i < job.members->count; i++) {
        const Element *element = plan_member(plan, job.members, i);
        job.nudged = job.members->at[i];
        for (PoseField field = 0; field < POSE_SIZE; field++)
            for (int side = -1; side <= 1 && element->kind->poses & 1U << field; side += 2) {
                const double step = side * pose_step(plan, element, field);
                job.nudged_pose = conditions_pose(job.conditions, job.nudged);
                job.nudged_pose.of[field] += step;
                on_poses[job.nudged].of[field] += along_gradient(&job) / (2 * step);
            }
    }
}

static void collect_screen(Job job, float *on_phases, Pose *on_poses) {
    const Screens *screens = job.screens;
    const Plan *plan = screens->plan;
    const Plane *plane = &plan->planes[job.index + 1];
    const GradientKind kind = plan->circuit.screens[job.index].gradient;
    for (int part = 0; part < (int)kind; part++) {
        screens->engine->ops->collect(screens->engine, job.index, part,
                                      job.own->gradient[part].device);
        buffer_download(screens->context, &job.own->gradient[part], job.area * sizeof(float));
    }
    if (plane->probes != NO_PLANE) {
        job.members = &plan->planes[plane->probes].members;
        on_poses[plane->derivative.element].of[plane->derivative.field] += along_gradient(&job);
        return;
    }
    if (plan->request.pose_gradients)
        add_pose_gradients(job, on_poses);
    const int mask = trained_member(plan, job.members);
    if (mask == NO_ELEMENT || !on_phases)
        return;
    const Planes gradient = planes_of(job.own->gradient);
    if (kind == GRADIENT_OF_COEFFICIENT && screens->surroundings[job.index].re)
        multiply(gradient, screens->surroundings[job.index], true, job.area);
    if (kind == GRADIENT_OF_COEFFICIENT)
        scale(gradient, conj(gain_of(&job)), job.area);
    const Setting setting = setting_of(&job, mask);
    setting.element->kind->phase_gradient(&setting, gradient, kind == GRADIENT_OF_COEFFICIENT,
                                          on_phases);
}

// Several screens can add to one pose, so those go in turn.
void screens_collect(const Screens *screens, const Conditions *conditions, float *on_phases,
                     Pose *on_poses) {
    const bool shares = screens->threads > 1 && !screens->plan->request.pose_gradients;
#pragma omp parallel for num_threads(screens->context->threads) if (shares)
    for (int thread = 0; thread < screens->threads; thread++)
        for (int screen = thread; screen < screens->plan->circuit.screen_count;
             screen += screens->threads)
            collect_screen(job_for(screens, conditions, thread, screen), on_phases, on_poses);
}

static size_t workspace_room(const Plan *plan) {
    int subsamples = 1;
    for (int i = 0; i < plan->circuit.screen_count; i++)
        subsamples = plan->circuit.screens[i].per_sample ? plan->sampling.oversampling : subsamples;
    return motion_scratch(
        (int[]){plan->sampling.pixels[0] * subsamples, plan->sampling.pixels[1] * subsamples});
}

static bool has_surroundings(const Plan *plan, int screen) {
    const Members *members = &plan->planes[screen + 1].members;
    int transmitting = 0;
    for (int i = 0; i < members->count; i++)
        transmitting += plan_member(plan, members, i)->kind->transmit != nullptr;
    return transmitting > 1 && trained_member(plan, members) != NO_ELEMENT;
}

// Most of a workspace goes untouched in plain scoring, and so is never mapped.
double screens_bytes(const Context *context, const Plan *plan) {
    const double planes = plan->request.differentiable || plan->request.freedom ? 7 : 4;
    double floats =
        planes * (double)workspace_room(plan) * MIN(context->threads, plan->circuit.screen_count);
    for (int i = 0; i < plan->circuit.screen_count; i++)
        floats += has_surroundings(plan, i) ? 2 * (double)screen_area(&plan->circuit, i) : 0;
    return sizeof(float) * floats;
}

static bool create_planes(Arena *arena, size_t room, Planes *planes) {
    TRY(planes->re = NEW(arena, float, room));
    return (planes->im = NEW(arena, float, room));
}

Screens *screens_create(Arena *arena, const Plan *plan, Engine *engine) {
    const int count = plan->circuit.screen_count;
    const size_t room = workspace_room(plan);
    Screens *screens = NEW(arena, Screens, 1);
    TRY(screens);
    *screens = (Screens){.context = arena->context,
                         .plan = plan,
                         .engine = engine,
                         .threads = MIN(arena->context->threads, count)};
    TRY(screens->surroundings = NEW(arena, Planes, count));
    for (int i = 0; i < count; i++)
        if (has_surroundings(plan, i))
            TRY(create_planes(arena, screen_area(&plan->circuit, i), &screens->surroundings[i]));
    TRY(screens->workspaces = NEW(arena, Workspace, screens->threads));
    for (Workspace *own = screens->workspaces; own < screens->workspaces + screens->threads;
         own++) {
        for (int part = 0; part < 2; part++) {
            TRY(buffer_create(arena, room, sizeof(float), &own->values[part]));
            TRY(buffer_create(arena, plan->request.differentiable ? room : 0, sizeof(float),
                              &own->gradient[part]));
        }
        TRY(create_planes(arena, room, &own->factor));
        for (int i = 0; i < COUNT_OF(own->scratch); i++)
            TRY(own->scratch[i] = NEW(arena, float, room));
    }
    return screens;
}
