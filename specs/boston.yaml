# The regression t-test decides, with no correction. One feature is dropped on principle.
title: Boston house values
dataset: ../examples/data/boston.csv
target: MEDV
features:
  B:
    decision: drop
    reason: It encodes race, which must not be used to value a home
other_features: infer
tests: [variance, regression, mutual_information, probes]
decision:
  by: [regression]
  correction: none
