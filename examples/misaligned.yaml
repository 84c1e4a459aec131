# Two tasks, for a bench that places each mask only to within a pixel. Masks that stand that are
# smooth and bend light little, so the gaps are longer.
model: diffractive
optics: {distance: 90cm}
readout: {size: 26}
noise: {shift: 36um}
tasks:
  - {name: digits, data: mnist, decide: min, weight: 1.5}
  - {name: fashion, data: fashion-mnist}
train: {epochs: 2, rate: 0.05, roughness: 0.3, efficiency: 0.1, whiten: 16, fine_share: 0, finest_share: 0, validation: 0.02}
