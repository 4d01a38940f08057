"""SD files and molfiles: a scanner cuts them into blocks, and kernels read the blocks."""
