chi2_logistic:
  title: Chi-squared filter and logistic regression
  estimator: mmray.models.rules.RuleClassifier
  params: {dimensions: 0}
  cost: 0.0007
  growth: [0.4, 0.4]
rules_1d:
  title: Rules of one feature
  estimator: mmray.models.rules.RuleClassifier
  params: {dimensions: 1}
  cost: 0.0007
  growth: [0.4, 0.5]
rules_2d:
  title: Rules of one or two features
  estimator: mmray.models.rules.RuleClassifier
  params: {dimensions: 2}
  cost: 0.0009
  growth: [0.4, 0.5]
