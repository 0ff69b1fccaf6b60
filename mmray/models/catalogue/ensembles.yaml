dweml: &vote
  title: Double-weighted vote
  estimator: mmray.fitting.ensembles.vote.Vote
  members:
    [naive_bayes, elastic_net, logistic, linear_svm, mlp, decision_tree, random_forest, xgboost,
     kernel_svm]
  member_settings: {smote: {rows: 100}, genetic: {budget: 100}, cost: 1}
  member_suffix: _voting
  out_of_fold: 5
  cost: 0.5
dweml_tuned:
  <<: *vote
  title: Vote, hyperparameter search only
  member_settings: {smote: {rows: 100}, cost: 0.2}
  member_suffix: _tuned
  explain: false
  cost: 0.002
dweml_genetic:
  <<: *vote
  title: Vote, genetic search only
  member_settings: {smote: {rows: 100}, genetic: {budget: 100}, search: {method: none}, cost: 1}
  member_suffix: _genetic
  explain: false
  cost: 0.002
dweml_plain:
  <<: *vote
  title: Vote, no search
  member_settings: {smote: {rows: 100}, search: {method: none}}
  member_suffix: _plain
  explain: false
  cost: 0.002
stacking: &stack
  title: Stacking
  estimator: mmray.fitting.ensembles.stack.Stack
  members:
    [lda, logistic, elastic_net, linear_svm, kernel_svm, knn, mlp, random_forest, extra_trees,
     adaboost, gradient_boosting, xgboost]
  member_settings: {select: {top: 10}, smote: true, cost: 0.22, growth: [0.5, 0]}
  member_suffix: _stacked
  out_of_fold: 5
  cost: 0.25
  growth: [1.1, 0]
stacking_no_smote:
  <<: *stack
  title: Stacking without SMOTE
  member_settings: {select: {top: 10}, cost: 0.14, growth: [0.6, 0]}
  member_suffix: _no_smote
  explain: false
  cost: 0.01
  growth: [1, 0]
