# Pathways and classes in public cohorts, with one quick model. The default sets are used: the
# files' own annotations, lipid classes, Human-GEM and WikiPathways.
models: [plsda]
panels: false
learning_curve: false
final: false
cohorts:
  diabetes:  # The QMDiab study; github.com/krumsieklab/sgi
    table: ../../shared/tidy/binary/qmdiab_plasma.csv
    id: id
    label: label
    blocks:
      clinical: {columns: [clin_age, clin_sex, clin_bmi]}
      metabolomics: {}
  fatigue:  # Che et al.; github.com/ohlab/BioMapAI
    table: ../../shared/tidy/binary/mecfs_che.csv
    id: id
    label: label
    batch: clin_site
    blocks:
      clinical: {columns: [clin_age, clin_sex, clin_bmi]}
      metabolomics: {}
  biocrates:  # github.com/BioGenies/MetaboCrates
    table: ../../shared/formats/vendor/biocrates.xlsx
    label: Group
  metabolon:  # Halama et al. 2018; the autonomics package
    table: ../../shared/formats/vendor/metabolon.xlsx
    label: Diabetes
    group: Subject
