pls:
  title: PLS
  estimator: mmray.models.continuous.linear.PLS
  search: {space: {n_components: [1, 2, 3, 4, 5]}}
  cost: 0.003
linear:
  title: Linear regression
  estimator: mmray.models.continuous.linear.RidgeRegression
  cost: 0.002
gaussian_process:
  title: Gaussian process
  estimator: mmray.models.continuous.bayesian.GaussianProcessRegression
  cost: 0.003
  growth: [1.15, 0.7]
spike_slab:
  title: Sparse Bayesian regression
  estimator: mmray.models.continuous.bayesian.SpikeSlabRegression
  cost: 0.008
  growth: [0.5, 0.5]
elastic_net:
  title: Elastic net
  estimator: mmray.models.continuous.linear.ElasticNetRegression
  cost: 0.003
  growth: [1, 0.85]
extra_trees:
  title: Extra trees
  estimator: mmray.models.trees.scoring.ExtraTreesRegression
  cost: 0.005
  growth: [1.1, 0.55]
random_forest:
  title: Random forest
  estimator: sklearn.ensemble.RandomForestRegressor
  params: {n_estimators: 300, max_features: 0.3, min_samples_leaf: 3}
  cost: 0.5
xgboost:
  title: XGBoost
  estimator: xgboost.XGBRegressor
  params: {n_estimators: 200, learning_rate: 0.05, max_depth: 3, subsample: 0.8, n_jobs: 1}
  cost: 0.3
ensemble:
  title: Ensemble
  estimator: mmray.fitting.ensembles.score_blend.ValueBlend
  members: [gaussian_process, spike_slab, elastic_net, extra_trees]
  fusion: late
  out_of_fold: 5
  shap: false
  cost: 0.001
  growth: [0.5, 0]
