#include "data/drawn_digits.h"

#include "base/numeric.h"
#include "base/random.h"

#include <math.h>

enum { SIDE = 28, TRAIN_COUNT = 60000, TEST_COUNT = 10000, STYLES = 2, PIECES_A_CURVE = 4 };

// A stroke is a list of points, each two digits: x then y, on a grid from 0 to 8 with y downward.
// The pen follows the quadratic B-spline of the points; a repeated point makes a corner.
static const char *const STROKES[10][STYLES] = {
    {"40 10 04 18 68 84 70 40", "50 11 15 28 68 74 70 31"},
    {"40 44 48", "22 50 50 54 48"},
    {"12 20 70 74 18 18 88", "11 50 72 48 08 16 47 88"},
    {"11 50 72 34 34 85 68 17", "10 70 70 33 33 84 78 17"},
    {"20 05 05 85|61 68", "58 50 50 05 05 85"},
    {"70 20 20 14 14 62 86 48 17", "20 23 23 73 78 17|20 80"},
    {"60 21 06 38 77 74 34 16", "50 14 18 68 75 44 27"},
    {"10 70 70 54 38", "12 10 10 80 80 48|34 74"},
    {"44 12 20 60 72 44 16 28 68 76 44", "71 30 02 65 68 18 16 71"},
    {"71 40 01 14 54 71 71 68", "71 30 02 35 72 72 77 48 17"},
};

typedef struct {
    double x, y;
} Point;

typedef struct {
    RandomKey key;
    uint64_t draws;
    double matrix[2][2], offset[2], half_width;
    uint8_t *pixels;
} Pen;

static double draw(Pen *pen, double low, double high) {
    return random_between(pen->key, pen->draws++, low, high);
}

static void draw_line(const Pen *pen, Point from, Point to) {
    const double reach = pen->half_width + 0.5, dx = to.x - from.x, dy = to.y - from.y;
    const int left = MAX(0, (int)(MIN(from.x, to.x) - reach + 1));
    const int right = MIN(SIDE - 1, (int)(MAX(from.x, to.x) + reach));
    const int top = MAX(0, (int)(MIN(from.y, to.y) - reach + 1));
    const int bottom = MIN(SIDE - 1, (int)(MAX(from.y, to.y) + reach));
    const double per_length = 1 / (dx * dx + dy * dy + 1e-9);
    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++) {
            double along = ((x - from.x) * dx + (y - from.y) * dy) * per_length;
            along = MIN(1, MAX(0, along));
            const double ink =
                reach - sqrt(square(x - from.x - along * dx) + square(y - from.y - along * dy));
            const uint8_t value = (uint8_t)(255 * MIN(1, MAX(0, ink)));
            pen->pixels[y * SIDE + x] = MAX(pen->pixels[y * SIDE + x], value);
        }
}

static Point blend(Point a, Point b, double part) {
    return (Point){a.x + (b.x - a.x) * part, a.y + (b.y - a.y) * part};
}

static void draw_curve(const Pen *pen, Point before, Point control, Point after) {
    const Point start = blend(before, control, 0.5), end = blend(control, after, 0.5);
    Point from = start;
    for (int piece = 1; piece <= PIECES_A_CURVE; piece++) {
        const double part = (double)piece / PIECES_A_CURVE;
        const Point to = blend(blend(start, control, part), blend(control, end, part), part);
        draw_line(pen, from, to);
        from = to;
    }
}

// The wobble is keyed by the point, so that corners and crossings stay joined.
static Point place(const Pen *pen, const char *digits) {
    const RandomKey key = random_bits(pen->key, 1000 + 10 * digits[0] + digits[1]);
    const double x = digits[0] - '4' + random_between(key, 0, -1, 1);
    const double y = digits[1] - '4' + random_between(key, 1, -0.8, 0.8);
    return (Point){pen->offset[0] + pen->matrix[0][0] * x + pen->matrix[0][1] * y,
                   pen->offset[1] + pen->matrix[1][0] * x + pen->matrix[1][1] * y};
}

static void draw_digit(RandomKey key, int digit, uint8_t *pixels) {
    Pen pen = {.key = key};
    pen.pixels = pixels;
    pen.matrix[0][0] = draw(&pen, 1.2, 2.1);
    pen.matrix[0][1] = draw(&pen, -0.9, 0.5);
    pen.matrix[1][0] = draw(&pen, -0.35, 0.35);
    pen.matrix[1][1] = draw(&pen, 1.9, 2.4);
    pen.offset[0] = draw(&pen, 12, 15);
    pen.offset[1] = draw(&pen, 12, 15);
    pen.half_width = draw(&pen, 0.7, 1.7);
    const char *text = STROKES[digit][(int)draw(&pen, 0, STYLES)];
    Point before = place(&pen, text), control = before;
    for (;; text += 3) {
        const bool stroke_ends = text[2] != ' ';
        const Point after = stroke_ends ? control : place(&pen, text + 3);
        draw_curve(&pen, before, control, after);
        if (text[2] == '\0')
            return;
        before = stroke_ends ? place(&pen, text + 3) : control;
        control = stroke_ends ? before : after;
    }
}

static bool generate(Arena *arena, int split, int count, Samples *samples) {
    uint8_t *pixels = NEW(arena, uint8_t, (size_t)count * SIDE * SIDE);
    int *labels = NEW(arena, int, count);
    TRY(pixels && labels);
    const RandomKey key = random_key(0, RANDOM_DRAWN_DIGITS, split);
#pragma omp parallel for num_threads(arena->context->threads)
    for (int i = 0; i < count; i++) {
        labels[i] = i % 10;
        draw_digit(random_bits(key, i), labels[i], pixels + (size_t)i * SIDE * SIDE);
    }
    *samples = samples_of((Images){.count = count, .size = {SIDE, SIDE}, .bytes = pixels}, labels);
    return true;
}

bool drawn_digits_generate(Arena *arena, DataNeed need, DataSet *set) {
    set->source = "built in";
    set->description = "generated stroke digits, not handwriting";
    TRY(need == NEED_TEST || generate(arena, 0, TRAIN_COUNT, &set->train));
    return generate(arena, 1, TEST_COUNT, &set->test);
}
