#include "data/split.h"

#include "base/numeric.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { TEST_PART = 6 };

static bool shuffle(Arena *arena, Samples *samples) {
    int *order = NEW(arena, int, samples->count);
    TRY(samples->chosen = order);
    for (int i = 0; i < samples->count; i++)
        order[i] = i;
    random_shuffle(random_key(0, RANDOM_VALIDATION_SPLIT, 0), order, samples->count);
    return true;
}

static Samples take_last(Samples *samples, int count) {
    Samples last = *samples;
    samples->count -= count;
    last.chosen += samples->count;
    last.count = count;
    return last;
}

static void take_validation(const DataSet *set, Shares shares, Splits *splits) {
    Samples *train = &splits->train;
    const int used = shares.limit > 0 ? MIN(shares.limit, train->count) : train->count,
              wanted = (int)ceil(shares.validation * used - 1e-9);
    splits->validation = set->validation.count > 0 || train->count == 0
                             ? set->validation
                             : take_last(train, MIN(wanted, train->count - 1));
    train->count = MIN(used, train->count);
}

bool split_by_place(Arena *arena, const DataSet *set, Shares shares, Splits *splits) {
    *splits = (Splits){.train = set->train, .test = set->test};
    TRY(shuffle(arena, &splits->train));
    if (set->test.count == 0) {
        TRY(set->train.count > 1 ||
            REFUSE(arena->context, "%s: one sample is too few to train and test", set->source));
        splits->test = take_last(&splits->train, divide_up(set->train.count, TEST_PART));
    }
    take_validation(set, shares, splits);
    return true;
}

static Fingerprint *fingerprint(Arena *arena, const Samples *samples) {
    Fingerprint *prints = NEW(arena, Fingerprint, samples->count);
    TRY(prints);
    if (samples->prints)
        return memcpy(prints, samples->prints, samples->count * sizeof *prints);
    return images_fingerprint(arena->context, &samples->images, prints) ? prints : nullptr;
}

static bool number_copies(Context *context, Fingerprint *prints, int count, int split) {
    SCOPED_ARENA(scratch, context);
    FingerprintSet distinct = {};
    TRY(fingerprints_add(&scratch, &distinct, prints, count));
    int *copies = NEW(&scratch, int, distinct.count);
    TRY(copies);
    for (int i = 0; i < count; i++) {
        const int copy = copies[fingerprints_find(&distinct, prints[i])]++;
        prints[i] = random_bits(random_bits(prints[i], split), copy) & FINGERPRINT_MASK;
    }
    return true;
}

// Mostly copies of too few samples for each class to give up a sixth of them.
static bool is_all_repeats(const PrintedSet *printed) {
    Fingerprint distinct[TEST_PART * MAX_CLASSES];
    const DataSet *set = printed->set;
    const int most = MIN(TEST_PART * set->classes - 1, set->train.count / 2);
    int count = 0;
    for (int i = 0; i < set->train.count && count <= most; i++) {
        int same = 0;
        while (same < count && distinct[same] != printed->train[i])
            same++;
        distinct[same] = printed->train[i];
        count += same == count;
    }
    return count <= most;
}

bool set_fingerprint(Arena *arena, bool decides, PrintedSet *printed) {
    const DataSet *set = printed->set;
    TRY(printed->train = fingerprint(arena, &set->train));
    TRY(printed->test = fingerprint(arena, &set->test));
    if (decides && (printed->copies_differ = is_all_repeats(printed)))
        context_note(arena->context,
                     "%s repeats a few samples, so the test repeats them too, and its score says "
                     "nothing of new ones",
                     set->source);
    if (!printed->copies_differ)
        return true;
    TRY(number_copies(arena->context, printed->train, set->train.count, 0));
    return number_copies(arena->context, printed->test, set->test.count, 1);
}

bool samples_keep(Arena *arena, const Fingerprint *prints, const FingerprintSet *set, bool inside,
                  Samples *samples) {
    int *chosen = NEW(arena, int, samples->count), count = 0;
    TRY(chosen);
    for (int i = 0; i < samples->count; i++)
        if (fingerprints_hold(set, prints[sample_image(samples, i)]) == inside)
            chosen[count++] = sample_image(samples, i);
    if (count == samples->count)
        return true;
    samples->chosen = chosen;
    samples->count = count;
    samples->choice_checksum = crc32_z(1, (const Bytef *)chosen, count * sizeof *chosen);
    return true;
}

bool samples_remember(Arena *arena, const Samples *samples, const Fingerprint *prints,
                      FingerprintSet *set) {
    SCOPED_ARENA(scratch, arena->context);
    Fingerprint *chosen = NEW(&scratch, Fingerprint, samples->count);
    TRY(chosen);
    for (int i = 0; i < samples->count; i++)
        chosen[i] = prints[sample_image(samples, i)];
    return fingerprints_add(arena, set, chosen, samples->count);
}

static bool hold_a_sixth(Arena *arena, const PrintedSet *printed, const FingerprintSet *spent,
                         const FingerprintSet *held_out, FingerprintSet *sixth) {
    SCOPED_ARENA(scratch, arena->context);
    const Samples *samples = &printed->set->train;
    FingerprintSet distinct = {}, by_class = {};
    TRY(samples_remember(&scratch, samples, printed->train, &distinct));
    Fingerprint *candidates = NEW(&scratch, Fingerprint, distinct.count),
                *taken = NEW(&scratch, Fingerprint, distinct.count);
    bool *met = NEW(&scratch, bool, distinct.count);
    TRY(candidates && taken && met);
    size_t candidate_count = 0, count = 0;
    for (int i = 0; i < samples->count; i++) {
        const Fingerprint print = printed->train[i];
        bool *was_met = &met[fingerprints_find(&distinct, print)];
        if (*was_met || fingerprints_hold(spent, print))
            continue;
        *was_met = true;
        if (fingerprints_hold(held_out, print)) // by another task on the same samples
            taken[count++] = print;
        else // with the label above the print, sorting gathers each class
            candidates[candidate_count++] = samples->labels[i] * (FINGERPRINT_MASK + 1) + print;
    }
    TRY(fingerprints_add(&scratch, &by_class, candidates, candidate_count));
    const size_t wanted = (distinct.count + TEST_PART - 1) / TEST_PART,
                 more = wanted > count ? MIN(wanted - count, candidate_count) : 0;
    for (size_t i = 0; i < more; i++)
        taken[count++] =
            by_class.items[(2 * i + 1) * candidate_count / (2 * more)] & FINGERPRINT_MASK;
    return fingerprints_add(arena, sixth, taken, count);
}

bool split_hold_out(Arena *arena, const PrintedSet *printed, const FingerprintSet *spent,
                    FingerprintSet *held_out, FingerprintSet *sixth) {
    SCOPED_ARENA(scratch, arena->context);
    const DataSet *set = printed->set;
    FingerprintSet tested = {};
    Samples rest = set->train;
    TRY(samples_remember(&scratch, &set->test, printed->test, &tested));
    TRY(samples_keep(&scratch, printed->train, &tested, false, &rest));
    const int copies = set->train.count - rest.count;
    if (set->test.count > 0 && copies <= rest.count) {
        if (copies > 0)
            context_note(
                arena->context,
                "%s: %d training samples are in the test split too, and are not trained on",
                set->source, copies);
        return fingerprints_add(arena, held_out, tested.items, tested.count);
    }
    if (set->test.count > 0)
        context_note(arena->context,
                     "%s: the test split holds most of the training data, so a sixth is held out",
                     set->source);
    TRY(hold_a_sixth(arena, printed, spent, held_out, sixth));
    return fingerprints_add(arena, held_out, sixth->items, sixth->count);
}

bool split_by_content(Arena *arena, const PrintedSet *printed, const FingerprintSet *seen,
                      const FingerprintSet *sixth, Shares shares, Splits *splits) {
    const DataSet *set = printed->set;
    *splits = (Splits){.train = set->train, .test = set->test};
    TRY(samples_keep(arena, printed->test, seen, false, &splits->test));
    if (splits->test.count == 0) {
        splits->test = set->train;
        TRY(samples_keep(arena, printed->train, sixth, true, &splits->test));
    }
    TRY(shuffle(arena, &splits->train));
    TRY(samples_keep(arena, printed->train, seen, true, &splits->train));
    take_validation(set, shares, splits);
    return true;
}
