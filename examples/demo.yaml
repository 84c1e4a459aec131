# A short training of the two-task network, for `make demo`.
model: diffractive
tasks:
  - {name: digits, data: mnist, decide: min}
  - {name: fashion, data: fashion-mnist, decide: max}
train: {epochs: 3, limit: 8000, batch: 32, roughness: 0.6, efficiency: 0.06, whiten: 16, fine_share: 0.33, finest_share: 0, validation: 0.02}
