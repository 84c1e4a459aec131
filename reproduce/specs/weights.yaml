# Figure 5: one of 100 trials, on a small grid and a tenth of the data.
model: diffractive
optics: {physics: periodic, grid: 48, oversample: 2}
input: {size: 28}
readout: {size: 6}
tasks:
  - {name: digits, data: mnist, decide: min}
  - {name: fashion, data: fashion-mnist}
train: {by: samples, loss: paper, epochs: 3, limit: 6000, rate: 0.1, temperature: 300, validation: 0.15}
