# Every test, on made-up loans (examples/make_credit.py) that hide a leak, twins, a U shape,
# informative gaps, an interaction and drift.
title: Retail default model, feature review
dataset:
  path: ../examples/data/credit.csv
  time: opened_on
  validation: {opened_on: {from: 2025-07-01}}
target: {name: default, positive: "yes"}
features:
  grade: {type: ordinal, levels: [A, B, C, D, E], expect: increasing, description: Internal risk grade}
  utilisation: {expect: increasing, description: Share of the credit limit in use}
  partner_score:
    description: A score bought from a partner
    decision: drop
    reason: Its scale drifts, and its effect has faded to nothing in recent loans
  collection_calls: {description: Calls made by the collections team}
other_features: infer
tests:
  - variance
  - association
  - mutual_information
  - regression
  - redundancy
  - probes
  - information_value
  - stability
  - shortlist
  - model_check
decision:
  by: [association, redundancy, shortlist]
report:
  author: Credit risk modelling
  purpose: Variable selection for a retail scorecard.
