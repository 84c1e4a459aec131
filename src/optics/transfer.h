// Transfer functions of free space, and the choices that follow from them.
#ifndef ONN_OPTICS_TRANSFER_H
#define ONN_OPTICS_TRANSFER_H

#include "base/context.h"

#include <complex.h>

typedef enum {
    PHYSICS_FAITHFUL,
    PHYSICS_SAMPLED,
    PHYSICS_PERIODIC,
    PHYSICS_SMOOTHED, // for training alone: sampled, with only the angles on which all agree
} Physics;
typedef enum { METHOD_AUTO, METHOD_FRESNEL, METHOD_EXACT, METHOD_COUNT } Method;

// Each list ends with nullptr.
extern const char *const PHYSICS_NAMES[PHYSICS_SMOOTHED + 1];
extern const char *const METHOD_NAMES[METHOD_COUNT + 1];

// Both leave out the carrier exp(ikz). `sine_squared` is (wavelength * frequency)^2, and `waves` is
// the distance in wavelengths. Evanescent waves decay in either direction of travel.
double complex transfer_exact(double sine_squared, double waves);
double complex transfer_fresnel(double sine_squared, double waves);

constexpr double FRESNEL_ACCURATE = 0.01;
constexpr double FRESNEL_WRONG = 0.10;

// The RMS difference of the two over one pixel's Nyquist band.
double fresnel_error(double wavelength, double pitch, double distance);
// Settles METHOD_AUTO, and refuses a Fresnel form that is plainly wrong.
[[nodiscard]] bool method_choose(Context *context, Method asked, double error, Method *chosen);

// Samples a pixel, along each axis, at which flat square pixels have converged, where the steepest
// light that reaches the next plane has this many cycles a pixel.
int oversampling_needed(double cycles);

#endif
