logistic:
  title: Logistic regression
  estimator: mmray.models.members.linear.Logistic
  search: {space: {C: [0.001, 0.01, 0.1, 1, 10, 100]}}
  cost: 0.01
elastic_net:
  title: Elastic net
  estimator: mmray.models.members.linear.ElasticNet
  search: {space: {C: [0.03, 0.1, 0.3, 1, 3, 10], l1_ratio: [0.9, 0.5, 0.1]}}
  cost: 0.03
lda:
  title: Linear discriminant analysis
  estimator: mmray.models.members.linear.LDA
  search: {space: {shrinkage: [0.9, 0.5, auto, 0.1, 0.01]}}
  cost: 0.01
linear_svm:
  title: Linear SVM
  estimator: mmray.models.members.linear.LinearSVM
  search: {space: {C: [0.001, 0.01, 0.1, 1, 10]}}
  cost: 0.03
kernel_svm:
  title: Kernel SVM
  estimator: mmray.models.members.svm.KernelSVM
  search: {space: {gamma_factor: [0.1, 0.3, 1], C: [1, 4, 16]}}
  cost: 0.04
naive_bayes:
  title: Naive Bayes
  estimator: mmray.models.members.simple.NaiveBayes
  search: {space: {var_smoothing: [1, 0.1, 0.01, 1.0e-9]}}
  cost: 0.003
knn:
  title: Nearest neighbours
  estimator: mmray.models.members.simple.NearestNeighbours
  search: {space: {n_neighbors: [15, 9, 5, 3], weights: [uniform, distance]}}
  cost: 0.01
mlp:
  title: Multilayer perceptron
  estimator: mmray.models.members.mlp.MLP
  params: {max_iter: 100}
  search: {space: {hidden_units: [16, 32], alpha: [1, 0.01], max_iter: [25, 100]}}
  cost: 0.06
xgboost:
  title: XGBoost
  estimator: mmray.models.members.boosting_library.XGBoost
  search: &boosted
    space: {max_depth: [1, 3], learning_rate: [0.1, 0.3], n_estimators: [25, 50, 100]}
  cost: 0.25
newton_boosting:
  title: Newton boosting
  estimator: mmray.models.members.boosting.NewtonBoosting
  search: *boosted
  cost: 0.06
gradient_boosting:
  title: Gradient boosting
  estimator: mmray.models.members.boosting.GradientBoosting
  search: {space: {max_depth: [1, 3], n_estimators: [25, 50, 100]}}
  cost: 0.06
adaboost:
  title: AdaBoost
  estimator: mmray.models.members.boosting.AdaBoost
  search: {space: {learning_rate: [0.3, 1], n_estimators: [25, 50, 100]}}
  cost: 0.03
