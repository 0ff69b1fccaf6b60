# The stacking paper's five comparisons. Data: Bennet et al. 2022,
# github.com/ColauttiLab/COVID-Metabolomics.
protocol: stacking
cohorts:
  measured: &measured  # 124 analytes as measured
    table: ../../shared/cohorts/bennet/FixedData.csv
    id: Sample.Name
    label: Class.name
    batch: Batch.Number
    ignore: [Sex, Age, CT]
    quality: {blank: VTM}
    tasks:
      rsv: {case: [RSV], control: [Control]}
      influenza: {case: [Influenza], control: [Control]}
      covid: {case: [COVID19], control: [Control]}
      any_virus: {case: [RSV, Influenza, COVID19], control: [Control]}
      covid_vs_other_viruses: {case: [COVID19], control: [Influenza, RSV]}
  published:  # the paper's 48, whose gaps were filled with the class known
    <<: *measured
    table: ../../shared/cohorts/bennet/ResidualData.csv
    tasks:
      any_virus: {case: [RSV, Influenza, COVID19], control: [Control]}
      covid_vs_other_viruses: {case: [COVID19], control: [Influenza, RSV]}
