# Septic shock, Puskarich et al. 2021 (github.com/UMichNMR-Metabolomics/CaPS_TimeZero): do NMR
# metabolites or acylcarnitines at enrolment add to the clinical data on death within 90 days?
protocol: standard
cohorts:
  sepsis:
    table:
      path: ../../shared/cohorts/sepsis/RACE_Demographics.csv
      replace: {">90": 90}  # the oldest patients' ages are withheld
    id: studyid
    label: {column: survivaldays, at_most: 90, case: died, control: survived}
    blocks:
      clinical: {columns: [Age, Sex, Calculated.T0.SOFA.Value, dose]}
      nmr: {table: ../../shared/cohorts/sepsis/raw_nmr.csv}
      acylcarnitines: {table: ../../shared/cohorts/sepsis/raw_ac.csv}
