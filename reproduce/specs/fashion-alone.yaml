# Table 1: Fashion-MNIST alone, on six masks.
model: diffractive
optics: {physics: periodic}
layers: {shared: 6, per_task: 0}
tasks:
  - {name: fashion, data: fashion-mnist}
train: {by: samples, epochs: 5, rate: 0.04, temperature: 110, whiten: 16, roughness: 2, efficiency: 0.04, light: 0.05, validation: 0.02}
