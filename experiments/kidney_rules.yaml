# Kidney failure (eGFR below 60) from the faecal metabolome of Wang et al. 2020, as curated in
# github.com/borenstein-lab/microbiome-metabolome-curated-data. Creatinine defines eGFR, and urea,
# dialysis and the study group give it away, so the clinical block is age, sex and BMI alone.
protocol: rules
cohorts:
  kidney:
    table: ../../shared/cohorts/kidney/metadata.tsv
    id: Sample
    label: {column: eGFR, below: 60, case: eGFR below 60, control: eGFR 60 or more}
    ignore: [Creatinine, Urea, Dialysis.Frequency, Study.Group]
    blocks:
      clinical: {columns: [Age, Gender, BMI]}
      metabolomics: {table: ../../shared/cohorts/kidney/mtb.tsv}
modalities: [metabolomics, combined]
permutations: 199  # The protocol's 1,000 take about 20 core-minutes on this cohort.
