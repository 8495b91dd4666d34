MAIN_TESTS = dict.fromkeys(
    "chi_square fisher_exact trend t_test welch_t anova welch_anova mann_whitney kruskal pearson spearman kendall".split()
)
