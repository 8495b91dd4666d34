# Claims for each year insured, on made-up policies (examples/make_policies_and_trial.py).
title: Motor claim frequency, rating factors
dataset: ../examples/data/policies.csv
target: {name: claims, type: count, exposure: years}
