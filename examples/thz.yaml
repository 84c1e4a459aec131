# The terahertz bench of Lin et al. (2018). Its angles are wide, so it takes the exact propagator.
model: diffractive
optics: {wavelength: 0.75mm, pitch: 0.4mm, grid: 200, distance: 30mm}
layers: {shared: 5, per_task: 0}
tasks:
  - {name: digits, data: mnist}
train: {by: samples, epochs: 2}
