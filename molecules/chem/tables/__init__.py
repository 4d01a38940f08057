"""Tables of SMILES: CSV, TSV, SMILES files and Parquet, and the kernel for SMILES."""
