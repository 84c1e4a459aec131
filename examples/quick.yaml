# A usable two-task design in about a minute.
model: diffractive
readout: {size: 26}
tasks:
  - {name: digits, data: mnist, decide: min, weight: 1.3}
  - {name: fashion, data: fashion-mnist, decide: max}
train: {epochs: 0.95, rate: 0.07, efficiency: 0.04, fine_share: 0.6, validation: 0}
