# Two tasks on ten shared detectors, under faithful physics.
model: diffractive
optics: {wavelength: 532nm, pitch: 36um, grid: 200, distance: 30cm, physics: faithful}
layers: {shared: 4, per_task: 2}
input: {size: 84, encoding: intensity}
readout: {arms: combined, detectors: shared, size: 26}
tasks:
  - {name: digits, data: mnist, decide: min, weight: 1.5}
  - {name: fashion, data: fashion-mnist, decide: max}
train: {epochs: 7, efficiency: 0.04, fine_share: 0.6, validation: 0.02}
