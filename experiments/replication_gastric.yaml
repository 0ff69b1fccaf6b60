# Gastric cancer in a discovery and an external cohort with the same features.
# Chen et al.; github.com/Yangzi-Chen2023/GC_NC-Res
cohorts:
  discovery: &cohort
    table: ../../shared/tidy/replication/gastric_chen_discovery.csv
    id: id
    label: label
    batch: clin_batch
  external:
    <<: *cohort
    table: ../../shared/tidy/replication/gastric_chen_external.csv
replication: {cohorts: [discovery, external]}
