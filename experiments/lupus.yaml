# The multimodal paper's example cohort (Anekthanakul et al.), on the paper's ten splits.
protocol: multimodal
cohorts:
  lupus:
    table: ../../shared/cohorts/lupus/ex_input.csv
    id: Index
    label: Class
    blocks:
      clinical: {kind: clinical, columns: [Gender_gr, Age, Se_Cr, eGFR, U_Cr, U_Protein, UPCR]}
      metabolomics: {}
    tasks:
      ln_vs_control: {case: [LN], control: [Control]}
    splits_file: ../../shared/cohorts/lupus/TrainList_biclass.txt
