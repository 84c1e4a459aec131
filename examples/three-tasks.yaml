# Three arms behind one splitter, all read on the same ten detectors. Combined arms cannot know the
# task, so tasks whose images look alike must decide alike.
model: diffractive
layers: {shared: 3, per_task: 2}
tasks:
  - {name: digits, data: mnist, decide: min}
  - {name: fashion, data: fashion-mnist, decide: max}
  - {name: drawn, data: drawn-digits, decide: min} # generated digits
train: {by: samples, epochs: 2}
