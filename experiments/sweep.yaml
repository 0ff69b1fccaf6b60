# A sweep of the vote on COVID-19 against other viruses. Data: Bennet et al. 2022.
protocol: dweml
cohorts:
  bennet:
    table: ../../shared/cohorts/bennet/FixedData.csv
    id: Sample.Name
    label: Class.name
    ignore: [Sex, Age, CT, Batch.Number]
    quality: {blank: VTM}
    tasks:
      covid_vs_other_viruses: {case: [COVID19], control: [Influenza, RSV]}
splits: {repeats: 8}
sweep:
  model: dweml_plain
  method: optuna
  configurations: 24
  halving: {first: 2, factor: 2}
  space:
    gate: [0.55, 0.65, 0.75]
    features: [10, 30, null]
    smote: [false, true]
    members: [[logistic, kernel_svm, xgboost], [logistic, kernel_svm, naive_bayes, mlp, lda]]
    logistic.C: {low: 0.001, high: 10.0, log: true}
