// Samples known by their content, whatever their file, place or label.
#ifndef ONN_DATA_FINGERPRINTS_H
#define ONN_DATA_FINGERPRINTS_H

#include "data/images.h"
#include "formats/json.h"

typedef uint64_t Fingerprint;
constexpr Fingerprint FINGERPRINT_MASK = (1ULL << 48) - 1;

// In rising order, and each once.
typedef struct {
    size_t count;
    Fingerprint *items;
} FingerprintSet;

// One for each image. Stored runs depend on these values.
[[nodiscard]] bool images_fingerprint(Context *context, const Images *images, Fingerprint *prints);

[[nodiscard]] bool fingerprints_add(Arena *arena, FingerprintSet *set, const Fingerprint *prints,
                                    size_t count);
// The place of a fingerprint in the set, or -1.
ptrdiff_t fingerprints_find(const FingerprintSet *set, Fingerprint print);

static inline bool fingerprints_hold(const FingerprintSet *set, Fingerprint print) {
    return fingerprints_find(set, print) >= 0;
}

// As one string of base 64, and back into a set.
[[nodiscard]] json_t *fingerprints_encode(Arena *arena, const FingerprintSet *set);
[[nodiscard]] bool fingerprints_decode(Arena *arena, const json_t *text, FingerprintSet *set);

#endif
