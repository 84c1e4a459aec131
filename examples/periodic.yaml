# The multi-task network of Li et al., under the paper's own physics.
model: diffractive
optics: {wavelength: 532nm, pitch: 36um, grid: 200, distance: 30cm, physics: periodic}
layers: {shared: 4, per_task: 2}
readout: {arms: combined, detectors: shared, size: 20}
tasks:
  - {name: digits, data: mnist, decide: min}
  - {name: fashion, data: fashion-mnist, decide: max, weight: 2}
train: {by: samples, epochs: 12, rate: 0.022, temperature: 110, whiten: 16, roughness: 2, efficiency: 0.04, light: 0.05, validation: 0.02}
