cox:
  title: Cox model
  estimator: mmray.models.survival.linear.Cox
  clinical_only: true
  cost: 0.002
ridge_cox:
  title: Ridge Cox model
  estimator: mmray.models.survival.smooth.RidgeCox
  cost: 0.005
  growth: [1, 0.6]
elastic_net_cox:
  title: Elastic-net Cox model
  estimator: mmray.models.survival.linear.ElasticNetCox
  cost: 0.005
  growth: [0.9, 0.65]
kernel_cox:
  title: Kernel Cox model
  estimator: mmray.models.survival.smooth.KernelCox
  cost: 0.012
  growth: [1.2, 0.4]
survival_forest:
  title: Survival forest
  estimator: mmray.models.trees.scoring.SurvivalForest
  params: {min_samples_leaf: 5}
  cost: 0.006
  growth: [1, 0.45]
ensemble:
  title: Ensemble
  estimator: mmray.fitting.ensembles.score_blend.RiskBlend
  members: [ridge_cox, elastic_net_cox, kernel_cox, survival_forest]
  fusion: late
  out_of_fold: 5
  shap: false
  cost: 0.001
  growth: [0.5, 0]
