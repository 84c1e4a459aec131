#include "data/fingerprints.h"

#include "base/numeric.h"

#include <omp.h>
#include <openssl/evp.h>
#include <string.h>
#include <xxhash.h>

enum { PRINT_BYTES = 6, PRINT_LETTERS = 8 };

// An image that bytes can hold is known by them, so that its type does not matter.
static Fingerprint print_of_floats(const float *values, size_t area, uint8_t *bytes) {
    int inexact = 0;
#pragma omp simd reduction(| : inexact)
    for (size_t i = 0; i < area; i++) {
        const float level = values[i] >= 0 && values[i] <= 1 ? values[i] * 255 : 0;
        bytes[i] = (uint8_t)(level + 0.5F);
        inexact |= !(fabsf((float)bytes[i] - values[i] * 255) < 1e-4F);
    }
    return inexact ? XXH3_64bits(values, area * sizeof *values) : XXH3_64bits(bytes, area);
}

bool images_fingerprint(Context *context, const Images *images, Fingerprint *prints) {
    SCOPED_ARENA(scratch, context);
    const size_t area = image_area(images);
    const bool many = images->count > 256;
    uint8_t *bytes = NEW(&scratch, uint8_t, area *(many ? context->threads : 1));
    TRY(bytes);
#pragma omp parallel for num_threads(context->threads) if (many)
    for (int i = 0; i < images->count; i++)
        prints[i] = FINGERPRINT_MASK &
                    (!images->values || images->bytes
                         ? XXH3_64bits((const char *)images_data(images) + i * image_bytes(images),
                                       image_bytes(images))
                         : print_of_floats(images->values + i * area, area,
                                           bytes + omp_get_thread_num() * area));
    return true;
}

// A byte at a time, which is several times faster than qsort. An even number of passes ends in
// `items`.
static void radix_sort(Fingerprint *items, Fingerprint *spare, size_t count) {
    for (int shift = 0; shift < 64; shift += 8) {
        size_t starts[257] = {};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(items[i] >> shift) + 1]++;
        for (int byte = 0; byte < 256; byte++)
            starts[byte + 1] += starts[byte];
        for (size_t i = 0; i < count; i++)
            spare[starts[(uint8_t)(items[i] >> shift)]++] = items[i];
        Fingerprint *sorted = spare;
        spare = items;
        items = sorted;
    }
}

bool fingerprints_add(Arena *arena, FingerprintSet *set, const Fingerprint *prints, size_t count) {
    const size_t total = set->count + count;
    SCOPED_ARENA(scratch, arena->context);
    Fingerprint *items = NEW(arena, Fingerprint, total), *spare = NEW(&scratch, Fingerprint, total);
    TRY(items && spare);
    for (size_t i = 0; i < total; i++)
        items[i] = i < set->count ? set->items[i] : prints[i - set->count];
    radix_sort(items, spare, total);
    *set = (FingerprintSet){.items = items};
    for (size_t i = 0; i < total; i++)
        if (i == 0 || items[i] != items[set->count - 1])
            items[set->count++] = items[i];
    return true;
}

ptrdiff_t fingerprints_find(const FingerprintSet *set, Fingerprint print) {
    size_t first = 0;
    for (size_t left = set->count; left > 1; left -= left / 2) // with no branch to mispredict
        first += set->items[first + left / 2] <= print ? left / 2 : 0;
    return set->count > 0 && set->items[first] == print ? (ptrdiff_t)first : -1;
}

json_t *fingerprints_encode(Arena *arena, const FingerprintSet *set) {
    SCOPED_ARENA(scratch, arena->context);
    unsigned char *text = NEW(&scratch, unsigned char, set->count *PRINT_LETTERS + 1);
    TRY(text);
    for (size_t i = 0; i < set->count; i++)
        EVP_EncodeBlock(text + i * PRINT_LETTERS, (const unsigned char *)&set->items[i],
                        PRINT_BYTES);
    return json_hold(arena, json_string((const char *)text));
}

bool fingerprints_decode(Arena *arena, const json_t *text, FingerprintSet *set) {
    SCOPED_ARENA(scratch, arena->context);
    const unsigned char *letters = (const unsigned char *)json_string_value(text);
    const size_t count = json_string_length(text) / PRINT_LETTERS;
    Fingerprint *prints = NEW(&scratch, Fingerprint, count);
    TRY(prints);
    bool whole = json_string_length(text) % PRINT_LETTERS == 0;
    for (size_t i = 0; whole && i < count; i++)
        whole = EVP_DecodeBlock((unsigned char *)&prints[i], letters + i * PRINT_LETTERS,
                                PRINT_LETTERS) == PRINT_BYTES;
    TRY(whole || REFUSE(arena->context, "the run's list of training samples is damaged"));
    return fingerprints_add(arena, set, prints, count);
}
