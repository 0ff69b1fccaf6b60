# COVID-19 on three platforms with few metabolites in common.
# MetaboLights studies, as prepared in github.com/cwieder/MetaNetworkIntegration
cohorts:
  MTBLS1866: {table: ../../shared/tidy/replication/covid_mtbls1866.csv, id: id, label: label}
  MTBLS3852: {table: ../../shared/tidy/replication/covid_mtbls3852.csv, id: id, label: label}
  MTBLS6739: {table: ../../shared/tidy/replication/covid_mtbls6739.csv, id: id, label: label}
replication: {cohorts: [MTBLS1866, MTBLS3852, MTBLS6739]}
