# Ranking by chi-square on 14 rows: too few for the test's conditions, as the report shows.
title: Will they play tennis?
dataset: ../examples/data/play_tennis.csv
target: PlayTennis
tests: [variance, chi_square, mutual_information]
decision:
  rank_by: statistic
