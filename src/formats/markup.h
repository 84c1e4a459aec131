// Text in HTML and SVG.
#ifndef ONN_FORMATS_MARKUP_H
#define ONN_FORMATS_MARKUP_H

#include <stdio.h>

// Writes any text into HTML or SVG, so that it stays text.
void markup_write_text(FILE *stream, const char *text);

// One line of SVG text. `attributes` is markup.
void svg_write_text(FILE *stream, double x, double y, const char *attributes, const char *text);
void svg_write_start(FILE *stream, int width, int height);

#endif
