# A continuous outcome, the body mass index, in plasma and in urine from different people.
# The QMDiab study (github.com/krumsieklab/sgi); Thévenot et al. 2015 (ropls)
cohorts:
  plasma: {table: ../../shared/tidy/continuous/qmdiab_bmi.csv, id: id, outcome: {value: y}}
  urine: {table: ../../shared/tidy/continuous/sacurine_bmi.csv, id: id, outcome: {value: y}}
replication: {cohorts: [plasma, urine]}
