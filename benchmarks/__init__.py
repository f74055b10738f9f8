"""Simulations and timings. Run each as a module from the top of the checkout."""
