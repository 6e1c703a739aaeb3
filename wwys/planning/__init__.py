"""Before fielding: finding phrases, choosing a form, power, and the analysis plan."""
