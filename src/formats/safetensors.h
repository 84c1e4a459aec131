// The safetensors format: named arrays, and a table of strings.
#ifndef ONN_FORMATS_SAFETENSORS_H
#define ONN_FORMATS_SAFETENSORS_H

#include "formats/array.h"
#include "formats/json.h"

typedef struct {
    const char *name;
    Array array;
} Tensor;

typedef struct {
    int count;
    Tensor *tensors;
    json_t *metadata;                        // an object of strings, or nullptr
    uint32_t header_checksum, data_checksum; // CRC-32; filled in by reading and by writing
} TensorFile;

[[nodiscard]] bool safetensors_read(Arena *arena, const char *path, TensorFile *file);
[[nodiscard]] bool safetensors_write(Context *context, const char *path, TensorFile *file);
uint32_t safetensors_data_checksum(const TensorFile *file);

// Copies a tensor into `wanted`, whose type and shape it must have.
[[nodiscard]] bool safetensors_take(Context *context, const TensorFile *file, const Tensor *wanted);
// nullptr if the key is absent.
const char *safetensors_text(const TensorFile *file, const char *key);

#endif
