"""The conjugate priors, a file for each. They import SciPy, so a family loads its own only when it is read."""
