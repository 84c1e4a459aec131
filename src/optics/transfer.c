#include "optics/transfer.h"

#include "base/numeric.h"

#include <math.h>

const char *const PHYSICS_NAMES[] = {"faithful", "sampled", "periodic", nullptr};
const char *const METHOD_NAMES[] = {"auto", "fresnel", "exact", nullptr};

double complex transfer_exact(double sine_squared, double waves) {
    if (sine_squared > 1)
        return exp(-2 * PI * fabs(waves) * sqrt(sine_squared - 1)) *
               cexp(-2 * PI * I * fmod(waves, 1));
    // cos - 1, written so that small angles keep their digits.
    return cexp(-2 * PI * I * waves * sine_squared / (1 + sqrt(1 - sine_squared)));
}

double complex transfer_fresnel(double sine_squared, double waves) {
    return cexp(-PI * I * waves * sine_squared);
}

double fresnel_error(double wavelength, double pitch, double distance) {
    enum { POINTS = 64 };
    const double waves = distance / wavelength, step = wavelength / (2 * pitch * POINTS);
    double sum = 0;
    for (int row = 0; row < POINTS; row++)
        for (int column = 0; column < POINTS; column++) {
            const double sine_squared = square(step) * (square(row + 0.5) + square(column + 0.5));
            sum += square(
                cabs(transfer_exact(sine_squared, waves) - transfer_fresnel(sine_squared, waves)));
        }
    return sqrt(sum) / POINTS;
}

bool method_choose(Context *context, Method asked, double error, Method *chosen) {
    if (asked == METHOD_FRESNEL && error > FRESNEL_WRONG)
        return REFUSE(context,
                      "the Fresnel approximation is %.0f%% wrong at this wavelength, pitch and "
                      "distance (the limit is %.0f%%); use method exact or auto",
                      100 * error, 100 * FRESNEL_WRONG);
    *chosen = asked;
    if (asked == METHOD_AUTO)
        *chosen = error < FRESNEL_ACCURATE ? METHOD_FRESNEL : METHOD_EXACT;
    return true;
}

int oversampling_needed(double cycles) {
    if (cycles <= 0.125)
        return 2;
    return cycles <= 2 ? 4 : 8;
}
