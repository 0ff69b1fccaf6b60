# Colorectal cancer from stool, in two cohorts that spell their metabolites differently.
# Sinha et al., Kim et al.; github.com/borenstein-lab/microbiome-metabolome-curated-data
cohorts:
  kim:
    table: ../../shared/tidy/replication/crc_kim.csv
    id: id
    label: label
    descriptions: ../../shared/tidy/replication/crc_kim_ids.csv
    blocks:
      clinical: {columns: [clin_age, clin_gender]}
      metabolomics: {}
  sinha:
    table: ../../shared/tidy/replication/crc_sinha.csv
    id: id
    label: label
    descriptions: ../../shared/tidy/replication/crc_sinha_ids.csv
    blocks:
      clinical: {columns: [clin_age, clin_gender, clin_bmi]}
      metabolomics: {}
modalities: [metabolomics]
replication: {cohorts: [kim, sinha]}
