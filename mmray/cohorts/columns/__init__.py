"""The role of each column (id, label, group, feature...), its type and its scale."""
