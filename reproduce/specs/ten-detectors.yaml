# Table 1: two tasks on ten shared detectors.
model: diffractive
optics: {physics: periodic}
tasks:
  - {name: digits, data: mnist, decide: min, weight: 1.5}
  - {name: fashion, data: fashion-mnist}
train: {by: samples, epochs: 5, rate: 0.035, temperature: 110, whiten: 16, roughness: 2, efficiency: 0.04, light: 0.05, validation: 0.02}
