# The loss of Eq. 5-6, and the 4+1+1 masks of the paper's text.
model: diffractive
optics: {physics: periodic}
layers: {shared: 4, per_task: 1}
tasks:
  - {name: digits, data: mnist, decide: min}
  - {name: fashion, data: fashion-mnist}
train: {by: samples, loss: paper, epochs: 2, rate: 0.04, roughness: 2, validation: 0.02}
