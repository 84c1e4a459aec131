#include "formats/safetensors.h"

#include "base/files.h"
#include "base/memory.h"

#include <limits.h>
#include <string.h>
#include <zlib.h>

static const char METADATA_KEY[] = "__metadata__";
enum { LENGTH_SIZE = 8, LONGEST_HEADER = 64 << 20 };

static bool decode_tensor(Arena *arena, json_t *entry, Bytes data, Array *array) {
    Context *context = arena->context;
    const char *code;
    json_t *shape;
    json_int_t start, end;
    if (json_unpack(entry, "{s:s, s:o, s:[II]}", "dtype", &code, "shape", &shape, "data_offsets",
                    &start, &end) != 0 ||
        !json_is_array(shape) || json_array_size(shape) > MAX_RANK)
        return REFUSE(context, "its header entry is damaged");
    *array = (Array){.rank = (int)json_array_size(shape)};
    while (array->type < TYPE_COUNT && strcmp(code, ELEMENTS[array->type].safetensors_code) != 0)
        array->type++;
    if (array->type == TYPE_COUNT)
        return REFUSE(context, "its type %.20s is not supported", code);
    for (int axis = 0; axis < array->rank; axis++) {
        const json_int_t size = json_integer_value(json_array_get(shape, axis));
        if (size < 0 || size > INT_MAX)
            return REFUSE(context, "its shape is damaged");
        array->shape[axis] = (int)size;
    }
    if (start < 0 || end < start || array_declared_bytes(array) != (double)(end - start))
        return REFUSE(context, "its shape and its size disagree");
    if ((size_t)end > data.size)
        return REFUSE(context, "the file is cut short, with %zu of %lld bytes of data", data.size,
                      (long long)end);
    TRY(array->data = NEW(arena, char, array_bytes(array)));
    memcpy(array->data, data.data + start, array_bytes(array));
    return true;
}

static bool decode(Arena *arena, Bytes bytes, TensorFile *file) {
    Context *context = arena->context;
    uint64_t length = UINT64_MAX;
    if (bytes.size >= LENGTH_SIZE)
        memcpy(&length, bytes.data, LENGTH_SIZE);
    if (length > LONGEST_HEADER || length + LENGTH_SIZE > bytes.size)
        return REFUSE(context, "not a safetensors file, or cut short");
    const unsigned char *text = bytes.data + LENGTH_SIZE;
    const Bytes data = {.data = text + length, .size = bytes.size - length - LENGTH_SIZE};
    json_t *header = json_loadb((const char *)text, length, JSON_REJECT_DUPLICATES, nullptr),
           *entry;
    TRY(header ? json_hold(arena, header) != nullptr : REFUSE(context, "the header is damaged"));
    *file = (TensorFile){.tensors = NEW(arena, Tensor, json_object_size(header)),
                         .metadata = json_object_get(header, METADATA_KEY),
                         .header_checksum = crc32_z(0, text, length),
                         .data_checksum = crc32_z(0, data.data, data.size)};
    TRY(file->tensors);
    const char *name;
    size_t claimed = 0;
    json_object_foreach(header, name, entry) {
        if (entry == file->metadata)
            continue;
        Tensor *tensor = &file->tensors[file->count++];
        tensor->name = name;
        TRY(decode_tensor(arena, entry, data, &tensor->array) || BLAME(context, "%.80s", name));
        claimed += array_bytes(&tensor->array);
        if (claimed > data.size)
            break;
    }
    return claimed == data.size || REFUSE(context, "the header does not account for the data");
}

bool safetensors_read(Arena *arena, const char *path, TensorFile *file) {
    SCOPED_ARENA(scratch, arena->context);
    Bytes bytes;
    TRY(file_read(&scratch, path, memory_limit() / 3, &bytes));
    return decode(arena, bytes, file) || BLAME(arena->context, "%s", path);
}

static char *header_text(Arena *arena, const TensorFile *file) {
    json_t *header = json_hold(arena, json_object());
    TRY(header);
    json_int_t start = 0;
    for (const Tensor *tensor = file->tensors; tensor < file->tensors + file->count; tensor++) {
        const Array *array = &tensor->array;
        const json_int_t end = start + (json_int_t)array_bytes(array);
        json_t *shape = json_array();
        for (int axis = 0; axis < array->rank; axis++)
            json_array_append_new(shape, json_integer(array->shape[axis]));
        json_object_set_new(header, tensor->name,
                            json_pack("{s:s, s:o, s:[II]}", "dtype",
                                      ELEMENTS[array->type].safetensors_code, "shape", shape,
                                      "data_offsets", start, end));
        start = end;
    }
    json_object_set(header, METADATA_KEY, file->metadata);
    const char *text = arena_adopt(arena, json_dumps(header, JSON_COMPACT), free);
    TRY(text);
    return arena_format(arena, "%s%*s", text, (int)(-strlen(text) % LENGTH_SIZE), "");
}

typedef struct {
    const TensorFile *file;
    const char *header;
} Encoded;

static bool write_encoded(Context *, FILE *stream, const void *content) {
    const Encoded *encoded = content;
    const uint64_t length = strlen(encoded->header);
    fwrite(&length, LENGTH_SIZE, 1, stream);
    fputs(encoded->header, stream);
    for (int i = 0; i < encoded->file->count; i++) {
        const Array *array = &encoded->file->tensors[i].array;
        fwrite(array->data, 1, array_bytes(array), stream);
    }
    return true;
}

uint32_t safetensors_data_checksum(const TensorFile *file) {
    uLong checksum = 0;
    for (int i = 0; i < file->count; i++)
        checksum =
            crc32_z(checksum, file->tensors[i].array.data, array_bytes(&file->tensors[i].array));
    return (uint32_t)checksum;
}

bool safetensors_write(Context *context, const char *path, TensorFile *file) {
    SCOPED_ARENA(scratch, context);
    const Encoded encoded = {.file = file, .header = header_text(&scratch, file)};
    TRY(encoded.header);
    file->header_checksum = crc32_z(0, (const Bytef *)encoded.header, strlen(encoded.header));
    file->data_checksum = safetensors_data_checksum(file);
    return file_write(context, path, write_encoded, &encoded);
}

bool safetensors_take(Context *context, const TensorFile *file, const Tensor *wanted) {
    const Array *target = &wanted->array;
    for (int i = 0; i < file->count; i++) {
        const Array *found = &file->tensors[i].array;
        if (strcmp(file->tensors[i].name, wanted->name) != 0)
            continue;
        char found_shape[64], wanted_shape[64];
        array_shape_text(found, found_shape);
        array_shape_text(target, wanted_shape);
        if (found->type != target->type || strcmp(found_shape, wanted_shape) != 0)
            return REFUSE(context, "%s is %s %s, but the spec calls for %s %s", wanted->name,
                          ELEMENTS[found->type].name, found_shape, ELEMENTS[target->type].name,
                          wanted_shape);
        TRY(array_check_finite(context, found) || BLAME(context, "%s", wanted->name));
        memcpy(target->data, found->data, array_bytes(target));
        return true;
    }
    return REFUSE(context, "the tensor %s is missing", wanted->name);
}

const char *safetensors_text(const TensorFile *file, const char *key) {
    return json_string_value(json_object_get(file->metadata, key));
}
