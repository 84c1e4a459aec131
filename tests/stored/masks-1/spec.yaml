format: 1
model: diffractive
optics:
  wavelength: 532nm
  pitch: 36um
  grid: [16, 18]
  distance: 2.4cm
  physics: faithful
  method: auto
  oversample: auto
layers:
  shared: 1
  per_task: 1
masks:
  levels: 0
  index: 0
  extinction: 0
  response: [[0, 0, 0.6],
    [50, 1, 1],
    [90, 2, 1],
    [150, 3.3, 0.9],
    [200, 4.5, 0.8]]
input:
  size: 6
  encoding: intensity
readout:
  arms: combined
  detectors: shared
  differential: false
  size: 2
  regions: auto
tasks:
  - name: first
    data: drawn-digits
    decide: max
    weight: 1
    jitter: 0
train:
  from: none
  epochs: 1
  batch: 16
  rate: 0.2
  seed: 0
  limit: 4000
  validation: 0.05
  loss: cross_entropy
  temperature: 120
  smoothing: 0.02
  efficiency: 0.036
  light: 0.1
  l2: 0
  roughness: 1.5
  skip_easy: true
  whiten: 0
  fine_share: 0.45
  finest_share: 0.001
noise:
  phase: 0
  detector: 0
  detector_mean: 0
  photons: 0
  reading: 0
  splitter: 0
  shift: 0m
  gap: 0m
  wavelength: 0m
  crosstalk: 0
slm:
  size: auto
  pitch: auto
  position: auto
  bits: auto
  grey_2pi: auto
  direction: rising
  flatness: none
plate:
  base: auto
  frame: auto
  mask_set: binary
