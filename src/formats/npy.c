#include "formats/npy.h"
#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char MAGIC[] = "\x93NUMPY";
// NumPy puts a space after each colon, so its files can be told from ours.
static const char OWN_HEADER_START[] = "{'descr':'<";
enum { MAGIC_SIZE = 6, LONGEST_HEADER = 1 << 16 };

bool npy_recognise(Bytes bytes) {
    return bytes.size >= MAGIC_SIZE && memcmp(bytes.data, MAGIC, MAGIC_SIZE) == 0;
}

// The text after `key` and its colon in the header's dictionary.
static const char *header_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(Context *context, const char *text, Array *array, bool *big_endian) {
    const int length = (int)strcspn(text, "'\"");
    *big_endian = *text == '>';
    for (int type = 0; type < TYPE_COUNT && length > 1; type++) {
        const char *code = ELEMENTS[type].numpy_code;
        if ((int)strlen(code) == length - 1 && strncmp(text + 1, code, length - 1) == 0) {
            array->type = type;
            return true;
        }
    }
    return REFUSE(context,
                  "the element type '%.*s' is not supported; save plain integers, floats "
                  "or complex numbers",
                  length < 20 ? length : 20, text);
}

static bool parse_shape(Context *context, const char *text, Array *array) {
    if (*text != '(')
        return REFUSE(context, "the .npy header has no shape");
    for (text++; *(text += strspn(text, " ,L")) != ')';) {
        char *end;
        const long size = strtol(text, &end, 10);
        if (end == text || size < 0 || size > INT_MAX)
            return REFUSE(context, "the shape in the .npy header is damaged or too large");
        if (array->rank == MAX_RANK)
            return REFUSE(context, "the array has more than %d dimensions", MAX_RANK);
        array->shape[array->rank++] = (int)size;
        text = end;
    }
    return true;
}

static void copy_from_fortran_order(const unsigned char *source, Array *array) {
    const size_t size = (size_t)ELEMENTS[array->type].size, count = array_count(array);
    for (size_t i = 0; i < count; i++) {
        size_t target = 0, rest = i;
        for (int axis = 0; axis < array->rank; axis++) {
            target = target * array->shape[axis] + rest % array->shape[axis];
            rest /= array->shape[axis];
        }
        memcpy((char *)array->data + target * size, source + i * size, size);
    }
}

bool npy_decode(Arena *arena, Bytes bytes, Array *array) {
    Context *context = arena->context;
    if (!npy_recognise(bytes) || bytes.size < 12)
        return REFUSE(context, "not a .npy file");
    const int version = bytes.data[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return REFUSE(context, ".npy version %d is not supported", version);
    uint32_t length = 0;
    const size_t length_size = version == 1 ? 2 : 4, start = 8 + length_size;
    memcpy(&length, bytes.data + 8, length_size);
    if (length > LONGEST_HEADER || start + length > bytes.size)
        return REFUSE(context, "the .npy header is cut short or damaged");
    const char *header = arena_format(arena, "%.*s", (int)length, bytes.data + start);
    bool big_endian = false;
    *array = (Array){};
    TRY(header);
    TRY(parse_type(context, header_value(header, "descr"), array, &big_endian));
    TRY(parse_shape(context, header_value(header, "shape"), array));
    const size_t present = bytes.size - start - length;
    char shape[64];
    if (array_declared_bytes(array) != (double)present)
        return REFUSE(context, "shape %s needs %.0f bytes of data, but the file holds %zu",
                      array_shape_text(array, shape), array_declared_bytes(array), present);
    unsigned char *own = (unsigned char *)bytes.data, *values = own + start + length;
    array->data = values;
    if (*header_value(header, "fortran_order") == 'T') {
        TRY(array->data = NEW(arena, char, present));
        copy_from_fortran_order(values, array);
    } else if ((uintptr_t)values % sizeof(double complex) != 0) {
        array->data = memmove(own, values, present);
    }
    if (big_endian)
        array_swap_bytes(array);
    return true;
}

bool npy_read(Arena *arena, const char *path, Array *array) {
    Bytes bytes;
    TRY(file_read(arena, path, memory_limit() / 3, &bytes));
    return npy_decode(arena, bytes, array) || BLAME(arena->context, "%s", path);
}

void npy_header(const Array *array, char header[static NPY_HEADER_SIZE + 1]) {
    int length = snprintf(
        header, NPY_HEADER_SIZE, "%s%c%c%c%c%s%s','fortran_order':False,'shape':(", MAGIC, 1, 0,
        NPY_HEADER_SIZE - MAGIC_SIZE - 4, 0, OWN_HEADER_START, ELEMENTS[array->type].numpy_code);
    for (int axis = 0; axis < array->rank; axis++)
        length += snprintf(header + length, NPY_HEADER_SIZE - length, "%d,", array->shape[axis]);
    snprintf(header + length, NPY_HEADER_SIZE + 1 - length, "%-*s\n", NPY_HEADER_SIZE - length - 1,
             ")}");
}

static bool write_array(Context *, FILE *stream, const void *content) {
    const Array *array = content;
    char header[NPY_HEADER_SIZE + 1];
    npy_header(array, header);
    fwrite(header, 1, NPY_HEADER_SIZE, stream);
    fwrite(array->data, 1, array_bytes(array), stream);
    return true;
}

bool npy_write(Context *context, const char *path, const Array *array) {
    return file_write(context, path, write_array, array);
}

static bool is_own_file(Context *context, const char *path) {
    SCOPED_ARENA(scratch, context);
    Bytes bytes;
    TRY(file_map(&scratch, path, &bytes));
    TRY(npy_recognise(bytes));
    TRY(bytes.size >= NPY_HEADER_SIZE);
    return memcmp(bytes.data + MAGIC_SIZE + 4, OWN_HEADER_START, strlen(OWN_HEADER_START)) == 0;
}

bool npy_check_output(Context *context, const char *path, const char *input_path) {
    struct stat output, input;
    if (stat(path, &output) != 0)
        return true;
    if (stat(input_path, &input) == 0 && input.st_dev == output.st_dev &&
        input.st_ino == output.st_ino)
        return REFUSE(context, "%s is the input too; give the output another name", path);
    if (!S_ISREG(output.st_mode))
        return REFUSE(context, "%s is not a regular file; name a new .npy file", path);
    return output.st_size == 0 || is_own_file(context, path) ||
           REFUSE(context,
                  "%s exists, and optonn did not write it; remove it, or give the "
                  "output another name",
                  path);
}
