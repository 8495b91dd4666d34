# The default tests on a binary target. Types are inferred, except the one that has an order.
title: Who survived the Titanic?
dataset: ../examples/data/titanic.csv
target: Survived
features:
  Pclass: {type: ordinal, description: Ticket class}
  SibSp: {description: Siblings and spouses aboard}
  Parch: {description: Parents and children aboard}
  Embarked: {description: Port of embarkation}
other_features: infer
report:
  purpose: Choose the inputs of a survival model.
