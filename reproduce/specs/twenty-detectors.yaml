# Table 1: two tasks, with ten detectors each.
model: diffractive
optics: {physics: periodic}
readout: {detectors: per_task, size: 20}
tasks:
  - {name: digits, data: mnist, weight: 2}
  - {name: fashion, data: fashion-mnist}
train: {by: samples, epochs: 5, rate: 0.035, temperature: 110, whiten: 16, roughness: 2, efficiency: 0.04, light: 0.05, validation: 0.02}
