"""Writes what scikit-learn and SciPy make of seeded random cases, for the tests of analyzers/detect.

Each answer is found the slow way: a regression is fitted again for every group that is left out, and the calibration
fits every candidate in every round. Run it from the repository's root.
"""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit
from scipy.stats import binom, norm
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler, normalize

Case = dict[str, object]
rng = np.random.default_rng(0)


def ridge_without(x: np.ndarray, y: np.ndarray, left_out: np.ndarray, penalty: float) -> np.ndarray:
    """The weights of a regression on the other rows, whose class is centred among themselves."""
    target = y[~left_out] - y[~left_out].mean()
    return np.asarray(Ridge(penalty, fit_intercept=False).fit(x[~left_out], target).coef_)


def probe(x: np.ndarray, y: np.ndarray, group: np.ndarray, outside: np.ndarray) -> Case:
    """The fit rows' scores without their groups, and other rows' scores with all groups and without 0, 1 and 2."""
    pca = PCA(min(len(x) - 1, x.shape[1]), svd_solver="full").fit(x)
    x, outside = pca.transform(x), pca.transform(outside)
    scores = {}
    for penalty in (x**2).sum(1).mean() * np.logspace(-1, 2, 7):
        weights = np.array([ridge_without(x, y, group == g, penalty) for g in range(group.max() + 1)])
        scores[penalty] = (x * weights[group]).sum(1)
    best = max(scores, key=lambda penalty: np.corrcoef(scores[penalty], y)[0, 1])
    return {
        "fit": scores[best].round(7).tolist(),
        "withAll": (outside @ ridge_without(x, y, group < 0, best)).round(7).tolist(),
        "withoutThree": (outside @ ridge_without(x, y, group < 3, best)).round(7).tolist(),
    }


def probe_case(n: int, width: int, classes: int) -> Case:
    """The same vectors serve as an embedding and as a texture. Group 0 is large, and the last five rows are outside."""
    label = rng.integers(0, classes, n + 5)
    effect = rng.normal(size=(classes, width)) * 1.5 / width**0.5
    vectors = np.round(8 * (rng.normal(size=(n + 5, width)) + 0.5 + effect[label]))
    group = np.unique(np.r_[np.zeros(20), rng.integers(1, n // 2, n - 20)], return_inverse=True)[1]
    unit, standard = normalize(vectors), StandardScaler().fit(vectors[:n]).transform(vectors)
    problems = [
        {
            name: probe(x[:n], 1.0 * (label[:n] == c), group, x[n:])
            for name, x in [("image", unit), ("texture", standard)]
        }
        for c in ([1] if classes == 2 else range(classes))
    ]
    return {
        "vectors": vectors.astype(int).tolist(),
        "class": label.tolist(),
        "group": group.tolist(),
        "problems": problems,
    }


def median(values: np.ndarray, weight: np.ndarray) -> float:
    return float(np.quantile(values, [0.5 - 1e-9, 0.5 + 1e-9], weights=weight, method="inverted_cdf").mean())


def offered(score: np.ndarray, weight: np.ndarray, knots: list[int], scaled: bool = True) -> list[np.ndarray]:
    centred = score - median(score, weight)
    return hinged(centred * norm.ppf(0.75) / median(abs(centred), weight) if scaled else centred, knots)


def hinged(z: np.ndarray, knots: list[int]) -> list[np.ndarray]:
    columns = [z]
    for knot in knots:
        inner = z.clip(-knot, knot)
        columns += [(z - inner).clip(min=0), (z - inner).clip(max=0), z - inner]
    return columns


def regress(columns: list[np.ndarray], sign: np.ndarray, weight: np.ndarray) -> tuple[float, np.ndarray]:
    """The least penalised loss with no negative weight, and the logits there."""
    design = np.stack([np.ones(len(sign)), *columns], 1)

    def loss(p: np.ndarray) -> float:
        return float(-weight @ log_expit(sign * (design @ p)) + p[1:] @ p[1:] / 8)

    bounds = [(None, None)] + [(0, None)] * len(columns)
    found = minimize(loss, np.zeros(len(bounds)), jac="3-point", bounds=bounds, tol=1e-13)
    return found.fun, design @ found.x


def calibration_case(n: int, rate: float) -> Case:
    """A rare cue in a tail, a weak line, a score in log odds, one that points the wrong way, and noise."""
    sign = np.where(rng.random(n) < rate, 1, -1)
    cued = (sign > 0) & (rng.random(n) < 0.25)
    effects = [5.0 * cued, 0.4 * sign, 3.0 * ((sign < 0) & (rng.random(n) < 0.3)), -0.8 * sign, 0.0 * sign]
    scores = np.round(effects + rng.normal(size=(5, n)), 2)
    scores[2] = np.round(0.1 * scores[2] - effects[2], 2)
    weight = 2 * np.where(sign > 0, (sign < 0).mean(), (sign > 0).mean())
    by_score = [offered(s, weight, [1, 2] if k != 1 else [], scaled=k != 2) for k, s in enumerate(scores)]
    left = [column for columns in by_score for column in columns]
    # Each score's first column is its line, and has the name of its source here.
    lines = np.array([s * (k == 0) for s, columns in zip("aabuu", by_score, strict=True) for k in range(len(columns))])
    gates = np.full(len(left), 24)

    chosen: list[np.ndarray] = []
    loss, logits = regress(chosen, sign, weight)
    while True:
        fits = [regress([*chosen, column], sign, weight) for column in left]
        gains = 2 * (loss - np.array([fit[0] for fit in fits]))
        if (gains < gates).all():
            break
        best = int(np.argmax(np.where(gains < gates, -np.inf, gains - 8 * np.mean(np.array(left) != 0, 1))))
        loss, logits = fits[best]
        chosen.append(left.pop(best))
        gates[(lines == lines[best]) & (lines != "")] = 8
        lines, gates = np.delete(lines, best), np.delete(gates, best)
    return {
        "sign": sign.tolist(),
        "scores": scores.tolist(),
        "columns": len(chosen),
        "logits": logits.round(5).tolist(),
    }


def motif_case(n: int, count: int) -> Case:
    """Motifs of which the first two are cues, and the evidence of each by Bayes' rule with SciPy's binomial."""
    y = rng.random(n) < 0.4
    has = rng.random((count, n)) < 0.08
    has[0], has[1] = y & (rng.random(n) < 0.3), ~y & (rng.random(n) < 0.3)
    chance = expit(logit(y.mean()) + np.array([0, -5, -3, -1.5, 1.5, 3, 5]))
    likelihood = binom.pmf((has & y).sum(1)[:, None], has.sum(1)[:, None], chance)
    prior = np.r_[0.99, [0.01 / 6] * 6]
    for _ in range(50):
        counts = normalize(likelihood * prior, "l1").sum(0) + np.r_[20, [0.02] * 6]
        prior = counts / counts.sum()
    evidence = logit(normalize(likelihood * prior, "l1") @ chance) - logit(y.mean())
    motifs = [np.flatnonzero(row).tolist() for row in has.T]
    return {"class": y.astype(int).tolist(), "motifs": motifs, "evidence": evidence.round(9).tolist()}


def spelling_case() -> Case:
    words = [
        "The",
        "the",
        "bridge",
        "bridges",
        "CLOSED",
        "closed!",
        "a",
        "3",
        "mưa",
        "lớn",
        "gió",
        "大桥今天关闭",
        "今天下雨",
        "#flood",
        "mmmm",
    ]
    texts = [" \n".join(rng.choice(words, size)) for size in rng.integers(2, 12, 12)]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), min_df=2, sublinear_tf=True, lowercase=False)
    x = vectorizer.fit_transform(texts)
    return {"texts": texts, "cosines": (x @ x.T).toarray().round(5).tolist()}


def save(path: str, value: object) -> None:
    Path(path).write_text(json.dumps(value, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    save("analyzers/detect/testdata/sklearn.json", [probe_case(90, 16, 3), probe_case(50, 64, 2)])
    save("analyzers/detect/testdata/calibration.json", [calibration_case(400, 0.5), calibration_case(500, 0.25)])
    save("analyzers/detect/testdata/motifs.json", motif_case(150, 30))
    save("analyzers/detect/testdata/spelling.json", spelling_case())
