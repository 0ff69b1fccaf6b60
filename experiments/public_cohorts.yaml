# Public cohorts, each read from its files as they were published, with one quick model.
models: [plsda]
permutations: 0
cohorts:
  lupus:  # Anekthanakul et al.; github.com/kwanjeeraw/MMFramework
    table: ../../shared/cohorts/lupus/ex_input.csv
    id: Index
    label: Class
    blocks:
      clinical: {columns: {first: Gender_gr, last: UPCR}}
      metabolomics: {}
    splits_file: ../../shared/cohorts/lupus/TrainList_biclass.txt
  bennet_raw: &bennet  # Bennet et al. 2022; github.com/ColauttiLab/COVID-Metabolomics
    table: ../../shared/cohorts/bennet/RawData.csv
    id: Sample.Name
    label: Class.name
    batch: Batch.Number
    ignore: [Sex, Age, CT]
    quality: {blank: VTM}
  bennet_fixed:
    <<: *bennet
    table: ../../shared/cohorts/bennet/FixedData.csv
  bennet_residual:  # imputed with the class known, so its scores are too high
    <<: *bennet
    table: ../../shared/cohorts/bennet/ResidualData.csv
    blocks: {metabolomics: {logged: true}}
  ovarian_batch_1:  # Wang et al. 2023; MetaboLights MTBLS4861
    table: &first ../../shared/cohorts/ovarian/m_MTBLS4861_LC-MS_negative_reverse-phase_metabolite_profiling1_v2_maf.tsv
    label: Factor Value[Disease]
  ovarian_batch_2:
    table: &second ../../shared/cohorts/ovarian/m_MTBLS4861_LC-MS_negative_reverse-phase_metabolite_profiling2_v2_maf.tsv
    label: Factor Value[Disease]
    blocks:
      negative: {}
      hilic: {table: ../../shared/cohorts/ovarian/m_MTBLS4861_LC-MS_positive_hilic_metabolite_profiling2_v2_maf.tsv}
      positive: {table: ../../shared/cohorts/ovarian/m_MTBLS4861_LC-MS_positive_reverse-phase_metabolite_profiling2_v2_maf.tsv}
  ovarian_stacked:
    table: [{path: *first, name: first}, {path: *second, name: second}]
    label: Factor Value[Disease]
    ignore: Factor Value[Batch]
    quality: {max_qc_rsd: 0.5}
  kidney:  # Wang et al. 2020; github.com/borenstein-lab/microbiome-metabolome-curated-data
    table: ../../shared/cohorts/kidney/metadata.tsv
    id: Sample
    label: Study.Group
    blocks:
      clinical: {columns: [Age, Gender, BMI]}
      metabolomics: {table: ../../shared/cohorts/kidney/mtb.tsv}
  ibd:  # Jacobs et al. 2016; the same repository
    table: ../../shared/cohorts/ibd/metadata.tsv
    id: Sample
    label: Study.Group
    group: Family_ID
    blocks:
      metabolomics: {table: ../../shared/cohorts/ibd/mtb.tsv}
  fat_tissue:  # github.com/kwanjeeraw/metabox2
    table: ../../shared/cohorts/fat_tissue/GC_Fat_Tissue.csv
    id: Samples
    label: Tissue
    group: SampID
    blocks:
      metabolomics: {}
      lipidomics: {table: ../../shared/cohorts/fat_tissue/LC_Fat_Tissue.csv}
  sacurine:  # Thévenot et al. 2015; the ropls package
    table: ../../shared/cohorts/sacurine/sacurine_dataMatrix.tsv
    label: gender
    blocks:
      clinical: {columns: [age, bmi]}
      metabolomics: {logged: true}
  cachexia:  # Eisner et al. 2011; github.com/nutrimetabolomics/metaboData
    table: ../../shared/cohorts/cachexia/human_cachexia.csv
    label: Muscle loss
  # As prepared in github.com/CIMCB/MetabComparisonBinaryML:
  MTBLS90: {table: ../../shared/cohorts/cimcb/MTBLS90.xlsx}
  MTBLS92: {table: ../../shared/cohorts/cimcb/MTBLS92.xlsx}
  MTBLS161: {table: ../../shared/cohorts/cimcb/MTBLS161.xlsx}
  ST001047:
    table: ../../shared/cohorts/cimcb/ST001047.xlsx
    tasks: {cancer_vs_healthy: {case: GC, control: HE}}
