# Pathways and classes against survival in sepsis, with one quick model.
# Puskarich et al. 2021; github.com/UMichNMR-Metabolomics/CaPS_TimeZero
models: [ridge_cox]
panels: false
learning_curve: false
final: false
cohorts:
  sepsis:
    table: ../../shared/tidy/survival/sepsis_race.csv
    id: id
    outcome: {time: time, event: event}
