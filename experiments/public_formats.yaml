# Public examples of the field's formats, each read as it was published, with one quick model.
models: [plsda]
permutations: 0
cohorts:
  metaboanalyst_columns:  # github.com/xia-lab/MetaboAnalystR
    table: ../../shared/formats/metaboanalyst/lung_data1.csv
    label: Class
  metaboanalyst_qc:  # github.com/kwanjeeraw/metabox2
    table: ../../shared/formats/metaboanalyst/GCGC_DM_Samples.csv
    label: SampleGroup
    batch: Batch
    order: RunOrder
  metaboanalyst_rows:  # the same repository
    table: ../../shared/formats/metaboanalyst/LC_LN_Samples.csv
    label: SampleGroup
  isatab:  # Salek et al.; MetaboLights MTBLS1
    table: ../../shared/formats/isatab/i_Investigation.txt
    label: Factor Value[Metabolic syndrome]
  mwtab_ms:  # Metabolomics Workbench ST000002
    table: ../../shared/formats/mwtab/ST000002_AN000002.txt
  mwtab_nmr:  # Metabolomics Workbench ST000022
    table: ../../shared/formats/mwtab/ST000022_AN000041.txt
  biocrates:  # github.com/BioGenies/MetaboCrates
    table: ../../shared/formats/vendor/biocrates.xlsx
    label: Group
  metabolon:  # Halama et al. 2018; the autonomics package
    table: ../../shared/formats/vendor/metabolon.xlsx
    label: Diabetes
    group: Subject
