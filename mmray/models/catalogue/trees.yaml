random_forest:
  title: Random forest
  estimator: mmray.models.trees.RandomForest
  params: {n_estimators: 500}
  search: {space: {max_features: [2, midpoint, null]}}
  cost: 0.065
  growth: [1.5, 0.95]
extra_trees:
  title: Extra trees
  estimator: mmray.models.trees.ExtraTrees
  params: {n_estimators: 300}
  search: {space: {max_features: [sqrt, 0.3]}}
  cost: 0.1
decision_tree:
  title: Decision tree
  estimator: mmray.models.trees.DecisionTree
  params: {}
  search: {space: {max_depth: [2, 4, null], min_samples_leaf: [5, 1]}}
  cost: 0.003
