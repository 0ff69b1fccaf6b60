"""Compare clinical, metabolomics and combined models, with statistics that hold."""
