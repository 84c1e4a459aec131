// Which samples train, validate and test. The same on every machine and for every seed.
#ifndef ONN_DATA_SPLIT_H
#define ONN_DATA_SPLIT_H

#include "data/dataset.h"

typedef struct {
    double validation;
    int limit; // caps the training samples, or is zero
} Shares;

// For sets that never change, and for format 1. A set without splits gives up a sixth for testing.
[[nodiscard]] bool split_by_place(Arena *arena, const DataSet *set, Shares shares, Splits *splits);

// Other sets are split by content, so that no move, copy or new file brings a trained sample to the
// test.
typedef struct {
    const DataSet *set;
    bool copies_differ; // as in a truth table, where there is nothing else to test on
    Fingerprint *train, *test;
} PrintedSet;

// With `decides`, sets `copies_differ` rather than follow it.
[[nodiscard]] bool set_fingerprint(Arena *arena, bool decides, PrintedSet *printed);

// Adds to `held_out` the set's test split, or else a sixth of each class, none of it in `spent`.
// The sixth also goes into `sixth`.
[[nodiscard]] bool split_hold_out(Arena *arena, const PrintedSet *printed,
                                  const FingerprintSet *spent, FingerprintSet *held_out,
                                  FingerprintSet *sixth);

// Keeps the samples that are in a set of fingerprints, or those that are not.
[[nodiscard]] bool samples_keep(Arena *arena, const Fingerprint *prints, const FingerprintSet *set,
                                bool inside, Samples *samples);
// Adds the chosen samples to a set.
[[nodiscard]] bool samples_remember(Arena *arena, const Samples *samples, const Fingerprint *prints,
                                    FingerprintSet *set);

// Trains on `seen`. Tests on the test split less `seen`, or failing that on `sixth`; this may leave
// nothing.
[[nodiscard]] bool split_by_content(Arena *arena, const PrintedSet *printed,
                                    const FingerprintSet *seen, const FingerprintSet *sixth,
                                    Shares shares, Splits *splits);

#endif
