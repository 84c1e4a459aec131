#include "data/picture_image.h"

#include "base/numeric.h"
#include "data/resize.h"
#include "formats/picture.h"

bool picture_image_read(Arena *arena, const char *path, const DataRequest *request,
                        PictureImage *picture) {
    Context *context = arena->context;
    Images *image = &picture->image;
    Array pixels;
    int orientation;
    TRY(picture_read_stored(arena, path, &pixels, &orientation));
    const bool counts = pixels.type == TYPE_U8 || pixels.type == TYPE_U16;
    const double usual = pixels.type == TYPE_U16 ? 65535 : 255,
                 stated = request->reading.full_scale;
    const double scale = stated > 0 ? stated : (counts ? usual : 0);
    TRY(image_from_picture(arena, &pixels, scale, true, image) || BLAME(context, "%s", path));
    TRY(images_fingerprint(context, image, &picture->print));
    picture->brightest =
        counts && stated <= 0 && !request->format_1 ? brightest_to_two(&pixels) : 2;
    picture->one = (float)(1 / usual);
    if (request->format_1)
        return pixels.shape[2] % 2 == 1 || image_from_picture(arena, &pixels, scale, false, image);
    Array greys = {.type = image->bytes ? TYPE_U8 : TYPE_F32,
                   .rank = 2,
                   .shape = {image->size[0], image->size[1]},
                   .data = image->bytes ? (void *)image->bytes : (void *)image->values};
    TRY(picture_turn(arena, orientation, &greys));
    *image = (Images){.count = 1,
                      .size = {greys.shape[0], greys.shape[1]},
                      .bytes = image->bytes ? greys.data : nullptr,
                      .values = image->bytes ? nullptr : greys.data};
    return true;
}

void picture_stored_size(const DataRequest *request, const int size[2], int stored[2]) {
    const int side = request->side;
    const bool shrinks = side > 0 && (double)size[0] * size[1] > square(side);
    for (int axis = 0; axis < 2; axis++)
        stored[axis] = shrinks && (!request->nearest || size[axis] > side) ? side : size[axis];
}

bool picture_image_load(Arena *arena, const char *path, const DataRequest *request, Images *image) {
    SCOPED_ARENA(scratch, arena->context);
    PictureImage picture;
    TRY(picture_image_read(&scratch, path, request, &picture));
    *image = (Images){.count = 1};
    picture_stored_size(request, picture.image.size, image->size);
    float *values = NEW(arena, float, image_area(image));
    TRY(image->values = values);
    TRY(image_resize(arena->context, &picture.image, image->size, request->nearest, values));
    for (size_t i = 0; picture.brightest == 1 && i < image_area(image); i++)
        values[i] = fminf(1, values[i] / picture.one);
    return true;
}
