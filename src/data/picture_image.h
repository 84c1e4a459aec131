// Picture files as grey images.
#ifndef ONN_DATA_PICTURE_IMAGE_H
#define ONN_DATA_PICTURE_IMAGE_H

#include "data/fingerprints.h"

typedef struct {
    Images image; // at the picture's own size
    Fingerprint print;
    int brightest; // stored value, as far as 2
    float one;     // the brightness that a stored 1 was given
} PictureImage;

[[nodiscard]] bool picture_image_read(Arena *arena, const char *path, const DataRequest *request,
                                      PictureImage *picture);

// The size that a picture of this size is stored at.
void picture_stored_size(const DataRequest *request, const int size[2], int stored[2]);

// One picture, no larger than the request needs.
[[nodiscard]] bool picture_image_load(Arena *arena, const char *path, const DataRequest *request,
                                      Images *image);

#endif
