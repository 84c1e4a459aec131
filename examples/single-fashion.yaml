# Fashion-MNIST alone, with differential detection.
model: diffractive
optics: {physics: sampled}
layers: {shared: 5, per_task: 0}
input: {encoding: phase}
readout: {differential: true}
tasks:
  - {name: fashion, data: fashion-mnist}
train: {by: samples, epochs: 12, rate: 0.035, temperature: 30, whiten: 16, smoothing: 0.05, efficiency: 0.04, light: 0.01, validation: 0.02}
