# MNIST on a bench of its own: a laser's beam, an iris, and a lens before a camera with small pixels.
model: diffractive
optics: {wavelength: 532nm, pitch: 36um, grid: 200, oversample: 4}
source: {waist: 4mm}
path:
  - {gap: 30cm}
  - {mask: first}
  - {gap: 30cm}
  - {mask: second}
  - {gap: 30cm}
  - {mask: third}
  - {gap: 10cm}
  - {aperture: 9mm}
  - {lens: 200mm}
  - {gap: 20cm}
camera: {pitch: 11um, size: 256}
masks: {fill_factor: 0.93}
tasks:
  - {name: digits, data: mnist}
train: {epochs: 0.5, efficiency: 0.06, validation: 0}
