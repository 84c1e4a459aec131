#include "formats/markup.h"

#include <string.h>

void markup_write_text(FILE *stream, const char *text) {
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' && *text != '\n' ? ' ' : *text, stream);
}

void svg_write_start(FILE *stream, int width, int height) {
    fprintf(stream,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12' text-anchor='middle'>\n<rect width='100%%' "
            "height='100%%' fill='white'/>\n",
            width, height, width, height);
}

void svg_write_text(FILE *stream, double x, double y, const char *attributes, const char *text) {
    fprintf(stream, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
    markup_write_text(stream, text);
    fputs("</text>\n", stream);
}
