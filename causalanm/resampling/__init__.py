"""Row orders drawn under a null hypothesis, and the p-values and verdicts they give."""
