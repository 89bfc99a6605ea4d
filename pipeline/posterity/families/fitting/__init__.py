"""Empirical Bayes: the prior that makes the data of many keys most probable."""
