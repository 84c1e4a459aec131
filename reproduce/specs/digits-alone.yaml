# Table 1: MNIST alone, on six masks.
model: diffractive
optics: {physics: periodic}
layers: {shared: 6, per_task: 0}
tasks:
  - {name: digits, data: mnist, jitter: 2}
train: {by: samples, epochs: 7, rate: 0.04, temperature: 110, whiten: 16, roughness: 2, efficiency: 0.04, light: 0.05, validation: 0.02}
