# MNIST alone, with differential detection.
model: diffractive
optics: {physics: sampled}
layers: {shared: 5, per_task: 0}
readout: {differential: true}
tasks:
  - {name: digits, data: mnist, jitter: 3}
train: {by: samples, epochs: 13, rate: 0.04, temperature: 30, whiten: 16, efficiency: 0.04, light: 0.01, validation: 0.02}
