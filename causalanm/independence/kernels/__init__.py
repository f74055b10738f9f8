"""Variables with their kernels, and the sums over their Gram matrices."""
