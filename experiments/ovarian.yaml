# The voting paper's third cohort: ovarian cancer against benign tumours, batch 1, negative mode.
# Data: Wang et al. 2023, MetaboLights MTBLS4861.
protocol: dweml
permutations: 0  # The paper has none to compare with.
cohorts:
  ovarian:
    table: ../../shared/cohorts/ovarian/m_MTBLS4861_LC-MS_negative_reverse-phase_metabolite_profiling1_v2_maf.tsv
    label: Factor Value[Disease]
    tasks:
      cancer_vs_benign:
        case: [early-stage ovarian cancer, late-stage ovarian cancer]
        control: [benign ovarian tumor]
preprocess:
  metabolomics: [drop_missing, total_sum, fifth_minimum, log10, pareto]
