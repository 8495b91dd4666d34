# Survival given age, in a made-up trial (examples/make_policies_and_trial.py).
title: Prognostic factors for survival
dataset: ../examples/data/trial.csv
target: {name: died, type: survival, duration: days}
features:
  age: {role: control}
  stage: {type: ordinal, levels: [I, II, III]}
other_features: infer
