format: 1
model: mesh
layers:
  - outputs: 4
    block: 3
  - outputs: 10
    block: 4
input:
  size: 3
mesh:
  topology: reck
control:
  bits: 4
  v_max: 10.8
  v_pi: 4.36
  gain_bits: 0
  resistance: 1000
  gammas: none
tasks:
  - name: first
    data: drawn-digits
    weight: 1
    jitter: 0.5
train:
  method: direct
  from: none
  epochs: 3
  float_epochs: 2
  batch: 32
  rate: 0.025
  float_rate: 0.005
  shrink: 0.3
  lasso: 0.0003
  cooling: 0.6
  seed: 0
  limit: 4000
  validation: 0.05
noise:
  gamma: 0
  crosstalk: 0
  dead: 0
  gain: 0
  bits: 0
