# Ranges of one or two features that are rich in one class, against a plain filter and regression.
# Values keep their own units, so that the rules can be read.
models: [chi2_logistic, rules_1d, rules_2d]
splits: {method: holdout, repeats: 100, test_size: 0.2}
preprocess:
  clinical: [median]
  metabolomics: [median]
permutations: 1000
analyses: [statistics, rules]
