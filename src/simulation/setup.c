#include "simulation/setup.h"

#include <stdio.h>

Fidelity fidelity_of(Physics physics, int oversampling) {
    Fidelity fidelity = {.kind = physics,
                         .oversampling = physics == PHYSICS_FAITHFUL ? oversampling : 1};
    if (physics == PHYSICS_FAITHFUL)
        snprintf(fidelity.name, sizeof fidelity.name, "faithful %dx", oversampling);
    else
        snprintf(fidelity.name, sizeof fidelity.name, "%s",
                 physics == PHYSICS_SMOOTHED ? "smoothed" : PHYSICS_NAMES[physics]);
    return fidelity;
}

PlanRequest setup_request(const Setup *setup, const Fidelity *fidelity, int batch) {
    return (PlanRequest){.physics = fidelity->kind,
                         .oversampling = fidelity->oversampling,
                         .lit_width = setup->lit_width,
                         .takes_flat = true,
                         .gates = setup->gates,
                         .regions = setup->detectors->count > 0 ? setup->detectors : nullptr,
                         .batch = batch};
}

Conditions setup_conditions(const Setup *setup) {
    return (Conditions){.wavelength = setup->bench->wavelength,
                        .phases = setup->phases,
                        .amplitudes = setup->amplitudes};
}
