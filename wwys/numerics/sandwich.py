"""Small-sample corrections for robust errors, under weights and clusters.

For least squares they are HC2 and CR2 (Bell and McCaffrey 2002), as R's estimatr computes them.
Other estimators borrow the same idea from the linear model with their design: each cluster's
contribution is scaled up by as much as fitting is expected to have shrunk it.
"""

import numpy as np
from scipy import sparse
from statsmodels.regression.linear_model import WLS

from wwys.numerics.arrays import Floats, Ints


def summing(clusters: Ints, size: int | None = None) -> sparse.csr_array:
    """The matrix that sums rows by cluster."""
    n = len(clusters)
    shape = (size or clusters.max() + 1, n)
    return sparse.csr_array((np.ones(n), (clusters, np.arange(n))), shape=shape)


class LinearDesign:
    """Predictors of full rank, positive weights, and each row's cluster (from 0; gaps allowed)."""

    def __init__(self, predictors: Floats, weights: Floats, clusters: Ints | None = None) -> None:
        self.predictors, self.weights, self.clustered = predictors, weights, clusters is not None
        self.clusters = (
            np.arange(len(weights))
            if clusters is None
            else np.unique(clusters, return_inverse=True)[1]
        )
        self._sum = summing(self.clusters)
        self._weighted = predictors * weights[:, None]
        self.bread = np.linalg.inv(predictors.T @ self._weighted)
        self._spread = self.bread @ self._weighted.T @ self._weighted @ self.bread

    def loadings(self, contrast: Floats) -> Floats:
        """The estimate of ``contrast @ coefficients`` is these times the outcomes."""
        return self._weighted @ (self.bread @ contrast)

    def inflation(self, contrast: Floats) -> tuple[Floats, float]:
        """A factor for each row's influence that makes its variance unbiased, and the d.f."""
        loadings = self.loadings(contrast)
        whole, lost, _, _ = self._moments(loadings)
        factor = np.sqrt(
            np.divide(
                whole,
                np.maximum(whole + lost, 0.01 * whole),
                where=whole > 0,
                out=np.ones_like(whole),
            )
        )
        return factor[self.clusters], self._degrees_of_freedom(loadings * factor[self.clusters])

    def _moments(self, loadings: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The covariance of clusters' sums of ``loadings * residuals``, for independent errors of
        unit variance, is ``diag(whole) + left @ right.T``. ``lost`` is the second term's diagonal.
        """
        plain = self._sum @ (self.predictors * loadings[:, None])
        weighted = self._sum @ (self._weighted * loadings[:, None]) @ self.bread
        left, right = (
            np.hstack([plain, weighted]),
            np.hstack([plain @ self._spread - weighted, -plain]),
        )
        return self._sum @ loadings**2, (left * right).sum(axis=1), left, right

    def _degrees_of_freedom(self, loadings: Floats) -> float:
        """Satterthwaite's."""
        whole, lost, left, right = self._moments(loadings)
        small = right.T @ left
        return float(
            (whole + lost).sum() ** 2 / (whole @ (whole + 2 * lost) + (small * small.T).sum())
        )

    def least_squares(self, outcomes: Floats, contrasts: Floats) -> tuple[Floats, Floats, Floats]:
        """Estimates (contrasts, outcomes), each row's influence on them, and d.f. by contrast."""
        fits = [WLS(y, self.predictors, self.weights).fit(method="qr") for y in outcomes.T]
        residuals = np.column_stack([fit.resid for fit in fits])
        loadings = self._weighted @ self.bread @ contrasts.T
        if self.clustered:
            loadings = self._cr2(loadings)
            df = np.array([self._degrees_of_freedom(column) for column in loadings.T])
        else:
            # Someone alone in a category is fitted exactly and adds nothing.
            rest = 1 - ((self._weighted @ self.bread) * self.predictors).sum(axis=1)
            loadings *= np.where(rest > 1e-9, rest.clip(1e-9) ** -0.5, 0)[:, None]
            df = np.full(len(contrasts), fits[0].df_resid)
        estimates = contrasts @ np.column_stack([fit.params for fit in fits])
        return estimates, loadings[:, :, None] * residuals[:, None], df

    def _cr2(self, loadings: Floats) -> Floats:
        """Multiply by each cluster's residual covariance to the power -1/2.

        That matrix is the identity off a few axes, so large clusters cost little.
        """
        order, ends = np.argsort(self.clusters, kind="stable"), np.bincount(self.clusters).cumsum()
        for rows in np.split(order, ends[:-1]):
            axes = np.linalg.qr(np.hstack([self.predictors[rows], self._weighted[rows]]))[0]
            x, wx = axes.T @ self.predictors[rows], axes.T @ self._weighted[rows]
            hat = x @ self.bread @ wx.T
            values, vectors = np.linalg.eigh(np.eye(len(x)) - hat - hat.T + x @ self._spread @ x.T)
            axes, stretch = axes @ vectors, np.where(values > 1e-10, values.clip(1e-10) ** -0.5, 0)
            loadings[rows] += (axes * (stretch - 1)) @ (axes.T @ loadings[rows])
        return loadings


def welch_df(variances: Floats, df: Floats) -> Floats:
    """Of a sum of independent estimates, along the first axis."""
    return variances.sum(axis=0) ** 2 / (variances**2 / df).sum(axis=0)
