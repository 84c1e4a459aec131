# The network of ROQ (Gu et al.), on 4-bit heaters with 3% gamma noise.
model: mesh
input: {size: 12}
layers:
  - {outputs: 64, block: 8}
  - {outputs: 64, block: 8}
  - {outputs: 40, block: 10}
  - {outputs: 10, block: 10}
mesh: {topology: reck}
control: {bits: 4, v_max: 10.8, v_pi: 4.36}
tasks:
  - {name: digits, data: mnist}
train: {method: direct, seed: 0}
noise: {gamma: 0.005}
