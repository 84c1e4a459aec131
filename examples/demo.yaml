# A short training of the two-task network, for `make demo`.
model: diffractive
tasks:
  - {name: digits, data: mnist, decide: min}
  - {name: fashion, data: fashion-mnist, decide: max}
train: {epochs: 4, limit: 10000, batch: 32, rate: 0.06, fine_share: 0.25, finest_share: 0}
