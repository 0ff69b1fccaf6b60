# Visceral against subcutaneous fat from 47 people, Metabox 2.0's example data
# (github.com/kwanjeeraw/metabox2). It holds no internal standards, so both blocks are normalised
# by their total.
protocol: chemometrics
cohorts:
  fat_tissue:
    table: ../../shared/cohorts/fat_tissue/GC_Fat_Tissue.csv
    id: Samples
    label: Tissue
    group: SampID
    blocks:
      metabolomics: {}
      lipidomics: {table: ../../shared/cohorts/fat_tissue/LC_Fat_Tissue.csv}
    tasks:
      vat_vs_sat: {case: [VAT], control: [SAT]}
