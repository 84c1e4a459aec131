#include "elements/bench.h"

#include "base/numeric.h"

#include <stdio.h>
#include <strings.h>

// Walks a path, and keeps a running total that each arm starts afresh from.
typedef struct {
    double total, at_split, most;
    int split;
} Walk;

constexpr Walk WALK_START = {.split = NO_ELEMENT};

// Null is the end of the path.
static void walk_to(Walk *walk, const Element *element) {
    const int split = element ? element->split : NO_ELEMENT;
    walk->most = fmax(walk->most, walk->total);
    if (split != walk->split)
        walk->total = walk->at_split = walk->most;
    if (element && element->kind == &SPLIT)
        walk->total = walk->at_split;
    walk->split = split;
}

void bench_number_elements(Bench *bench) {
    Walk gaps = WALK_START;
    bench->mask_count = 0;
    for (Element *element = bench->elements; element < bench->elements + bench->element_count;
         element++) {
        walk_to(&gaps, element);
        element->index = 0;
        for (const Element *earlier = bench->elements; earlier < element; earlier++)
            element->index += earlier->kind == element->kind;
        if (element->kind->has_length)
            element->index = (int)gaps.total++;
        bench->mask_count += element_is_trained(element);
    }
}

void bench_distances(const Bench *bench, double *distances) {
    Walk walk = WALK_START;
    for (int i = 0; i < bench->element_count; i++) {
        walk_to(&walk, &bench->elements[i]);
        distances[i] = walk.total;
        walk.total += bench->elements[i].kind->has_length ? bench->elements[i].lengths[0] : 0;
    }
    walk_to(&walk, nullptr);
    distances[bench->element_count] = walk.total;
}

const Element *bench_mask(const Bench *bench, int mask) {
    const Element *element = bench->elements;
    while (!element_is_trained(element) || element->index != mask)
        element++;
    return element;
}

bool bench_find_mask(Context *context, const Bench *bench, const char *name, int *element) {
    char names[MESSAGE_SIZE / 2] = "";
    size_t length = 0;
    for (*element = 0; *element < bench->element_count; ++*element) {
        const Element *own = &bench->elements[*element];
        if (!element_is_trained(own))
            continue;
        if (strcasecmp(own->text, name) == 0)
            return true;
        if (length < sizeof names)
            length += (size_t)snprintf(names + length, sizeof names - length,
                                       length ? ", %s" : "%s", own->text);
    }
    return REFUSE(context, "there is no mask '%.80s'; the masks are: %s", name,
                  length ? names : "none");
}

int bench_arm_count(const Bench *bench) {
    int count = 1;
    for (int i = 0; i < bench->element_count; i++)
        count = MAX(count, bench->elements[i].arm_count);
    return count;
}

bool bench_on_way(const Bench *bench, int element, int task) {
    const Element *own = &bench->elements[element];
    if (own->split == NO_ELEMENT || own->task == task)
        return true;
    for (int i = own->split; i < bench->element_count && bench->elements[i].split == own->split;
         i++)
        if (bench->elements[i].task == task)
            return false;
    return own->arm == 0;
}

RaySystem bench_system_from(const Bench *bench, int element, int task) {
    RaySystem system = EMPTY_SYSTEM;
    for (int i = element + 1; i < bench->element_count; i++)
        if (bench->elements[i].kind->bend_rays && bench_on_way(bench, i, task))
            system = bench->elements[i].kind->bend_rays(&bench->elements[i], &(Pose){}, 0, system);
    return system;
}

double bench_beam_power(const Bench *bench, int axis, int pixel) {
    if (bench->element_count == 0 || bench->elements->kind != &SOURCE)
        return 1;
    const double position = (pixel - (bench->pixels[axis] - 1) / 2.0) * bench->pitch;
    return exp(-2 * square(position / bench->elements->lengths[0]));
}

void bench_draw(const Bench *bench, const Noise *noise, RandomKey each_step, RandomKey each_bench,
                Pose *poses, Conditions *conditions) {
    for (int i = 0; i < bench->element_count; i++) {
        const Element *element = &bench->elements[i];
        poses[i] = (Pose){};
        if (element->kind->draw_pose)
            element->kind->draw_pose(element, noise, each_step, each_bench, &poses[i]);
    }
    conditions->wavelength =
        bench->wavelength + draw_within(each_bench, DRAW_WAVELENGTH, 0, noise->wavelength);
    conditions->poses = poses;
    conditions->noise = *noise;
    conditions->key = each_step;
}

Freedom noise_freedom(const Noise *noise) {
    return (noise->shift > 0 ? FREE_MASKS : FREE_NOTHING) |
           (noise->gap > 0 ? FREE_GAPS : FREE_NOTHING);
}
