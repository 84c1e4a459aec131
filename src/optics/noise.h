// The errors of a real bench or chip. The keys of `noise` describe each.
#ifndef ONN_OPTICS_NOISE_H
#define ONN_OPTICS_NOISE_H

typedef struct {
    double phase, splitter, shift, gap, wavelength;   // of the optics
    double detector, detector_mean, reading, photons; // of the readout
    double gamma, dead, gain;                         // of a chip
    double crosstalk;
    int bits;
} Noise;

#endif
