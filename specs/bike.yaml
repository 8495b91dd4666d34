# One-way ANOVA of daily rentals on each calendar and weather category, as a textbook does it.
# The textbook takes the days as independent. They are not: for a real review, write `time: dteday`.
title: What moves daily bike rentals?
dataset:
  path: ../examples/data/bike_day.csv
  independent: true
target: {name: cnt, type: numeric}
features:
  season: {type: categorical, description: "1 winter, 2 spring, 3 summer, 4 autumn"}
  yr: {type: binary, description: "0 is 2011, 1 is 2012"}
  mnth: categorical
  holiday: binary
  weekday: {type: categorical, description: 0 is Sunday}
  workingday: binary
  weathersit: {type: categorical, description: "1 clear, 2 misty, 3 light rain or snow"}
tests: [variance, anova, mutual_information, probes]
