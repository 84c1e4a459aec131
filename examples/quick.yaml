# A usable two-task design in about a minute. A smooth start needs only one round of correction.
model: diffractive
tasks:
  - {name: digits, data: mnist, decide: min, weight: 1.3}
  - {name: fashion, data: fashion-mnist, decide: max}
train: {epochs: 0.5, batch: 32, roughness: 0.6, efficiency: 0.06, whiten: 16, fine_share: 0.35, finest_share: 0, validation: 0}
