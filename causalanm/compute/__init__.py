"""Compilation, SIMD vectors and threads: the means of speed, with no statistics."""
