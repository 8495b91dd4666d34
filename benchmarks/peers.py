"""One peer's report, in a process of its own: python benchmarks/peers.py TOOL DATA TARGET OUT"""

import sys
from pathlib import Path

import pandas as pd


def skrub(frame: pd.DataFrame, target: str, out: str) -> None:
    from skrub import TableReport

    TableReport(frame, plot_distributions=True, verbose=0).write_html(out)


def sweetviz(frame: pd.DataFrame, target: str, out: str) -> None:
    import sweetviz

    sweetviz.analyze(frame, target_feat=target).show_html(out, open_browser=False)


def tsfresh(frame: pd.DataFrame, target: str, out: str) -> None:
    from tsfresh.feature_selection.relevance import calculate_relevance_table

    numbers = pd.get_dummies(frame.drop(columns=target)).astype(float)
    calculate_relevance_table(numbers.fillna(numbers.median()), frame[target], n_jobs=1).to_html(
        out
    )


def textbook(frame: pd.DataFrame, target: str, out: str) -> None:
    """Variance, chi-square or ANOVA for each feature, and one logistic fit. No charts."""
    import statsmodels.api as sm
    from scipy import stats

    y, rows = frame.pop(target), {}
    for name, x in frame.items():
        levels = not pd.api.types.is_numeric_dtype(x) or x.nunique() <= 10
        if levels:
            rows[name] = (None, stats.chi2_contingency(pd.crosstab(x, y)).pvalue)
        else:
            groups = (values.dropna() for _, values in x.groupby(y))
            rows[name] = (x.var(), stats.f_oneway(*groups).pvalue)
    many = [name for name in frame.select_dtypes(exclude="number") if frame[name].nunique() > 50]
    design = pd.get_dummies(frame.drop(columns=many), drop_first=True).astype(float)
    design = ((design - design.mean()) / design.std()).fillna(0)
    fit = sm.Logit(y, sm.add_constant(design)).fit(disp=0)
    table = pd.DataFrame(rows, index=["variance", "p"]).T
    Path(out).write_text(table.to_html() + fit.summary().as_html())


if __name__ == "__main__":
    tool, data, target, out = sys.argv[1:]
    {f.__name__: f for f in (skrub, sweetviz, tsfresh, textbook)}[tool](
        pd.read_csv(data), target, out
    )
