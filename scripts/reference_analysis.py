"""Writes what scikit-learn, SciPy, krippendorff and pyarrow make of seeded random cases, for the Go tests.

Run it from the repository's root.
"""

import json
from pathlib import Path

import krippendorff
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.stats import binomtest, bootstrap, kendalltau, rankdata
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, cohen_kappa_score, f1_score, precision_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

Case = dict[str, object]
LABELS = [0, 1, 2]
rng = np.random.default_rng(0)


def some_labels(n: int) -> np.ndarray:
    """Labels from one, two or all three classes."""
    return rng.choice(rng.permutation(3)[: rng.integers(1, 4)], n)


def agreement_case() -> Case:
    gold = some_labels(int(rng.integers(1, 60)))
    given = np.where(rng.random(len(gold)) < rng.random() - 0.2, gold, some_labels(len(gold)))
    kappa = cohen_kappa_score(gold, given, labels=LABELS) if len({*gold, *given}) > 1 else None
    return {
        "gold": gold.tolist(),
        "given": given.tolist(),
        "accuracy": 100 * accuracy_score(gold, given),
        "macroF1": 100 * f1_score(gold, given, labels=LABELS, average="macro", zero_division=0),
        "agreement": (100 * precision_score(gold, given, labels=LABELS, average=None, zero_division=0)).tolist(),
        "kappa": kappa,
    }


def alpha_case() -> Case:
    truth = some_labels(int(rng.integers(2, 25)))
    shape = (int(rng.integers(2, 6)), len(truth))
    ratings = np.where(rng.random(shape) < rng.uniform(0.3, 1.2), truth, rng.integers(0, 3, shape)).astype(float)
    ratings[rng.random(shape) < rng.uniform(0, 0.5)] = np.nan
    try:
        with np.errstate(invalid="ignore"):
            alpha = krippendorff.alpha(ratings, value_domain=LABELS, level_of_measurement="nominal")
    except ValueError:
        alpha = np.nan
    return {"units": np.nan_to_num(ratings.T, nan=-1).astype(int).tolist(), "alpha": None if np.isnan(alpha) else alpha}


def bootstrap_case() -> Case:
    gold = rng.choice(3, 300, p=[0.6, 0.3, 0.1])
    given = np.where(rng.random(300) < 0.6, gold, rng.integers(0, 3, 300))

    def both(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.array([100 * accuracy_score(a, b), 100 * f1_score(a, b, labels=LABELS, average="macro")])

    found = bootstrap((gold, given), both, paired=True, n_resamples=4000, method="percentile", rng=rng)
    return {"gold": gold.tolist(), "given": given.tolist(), "intervals": np.array(found.confidence_interval).T.tolist()}


def metrics() -> Case:
    counts = [(0, 10), (10, 10), (1, 7), (150, 300), (33, 2000)]
    return {
        "agreement": [agreement_case() for _ in range(60)],
        "alpha": [alpha_case() for _ in range(60)],
        "bootstrap": bootstrap_case(),
        "wilson": [{"k": k, "n": n, "ends": binomtest(k, n).proportion_ci(method="wilson")} for k, n in counts],
    }


def paired_case(copies: int) -> Case:
    """Changes of label in 800 groups, whose rows mostly agree, with SciPy's bootstrap over the groups."""
    own = np.random.default_rng(copies)
    shared = own.choice([1, 0, -1], (800, 1), p=[0.15, 0.78, 0.07])
    changes = np.where(own.random((800, copies)) < 0.8, shared, 0)
    found = bootstrap((changes.mean(1),), np.mean, n_resamples=20000, method="percentile", rng=own)
    return {"groups": changes.tolist(), "ends": list(found.confidence_interval)}


def rule_case() -> Case:
    """The probabilities of a learned rule's regression, on labels of which one is common."""
    own = np.random.default_rng(1)
    labels = own.choice(3, 80, p=[0.15, 0.6, 0.25])
    inputs = np.round(own.normal(size=(80, 6)) + own.normal(size=(3, 6))[labels], 2)
    weights = np.bincount(labels)[labels] ** -0.5
    fitted = LogisticRegression(C=0.1, tol=1e-10).fit(inputs, labels, sample_weight=weights / weights.mean())
    probabilities = np.round(fitted.predict_proba(inputs), 6)
    return {"inputs": inputs.tolist(), "labels": labels.tolist(), "probabilities": probabilities.tolist()}


def words_case(classes: int) -> Case:
    """TF-IDF and logistic regression, learned from 100 weighted captions and applied to 20 others."""
    own = np.random.default_rng(classes)
    vocabulary = ["a", "The", "the", "café", "it's", "B_52", "well-known", "?!", *(f"w{k}" for k in range(150))]
    habits = own.dirichlet(1 / np.arange(1, len(vocabulary) + 1) ** 0.5, classes)
    labels = own.integers(0, classes, 120)
    captions = [" ".join(own.choice(vocabulary, own.integers(0, 12), p=habits[label])) for label in labels]
    weights = np.round(own.uniform(0.1, 3, 100), 2)
    tfidf = TfidfVectorizer().fit(captions[:100])
    model = LogisticRegression(tol=1e-10).fit(tfidf.transform(captions[:100]), labels[:100], sample_weight=weights)
    return {
        "captions": captions,
        "classes": labels[:100].tolist(),
        "weights": weights.tolist(),
        "logProbabilities": model.predict_log_proba(tfidf.transform(captions[100:])).round(6).tolist(),
    }


def kernel_case() -> Case:
    own = np.random.default_rng(1)
    rows = own.normal(0.5, 1, (45, 4))
    rows = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).round(7)
    seen, classes, groups = rows[:40], own.choice(3, 40, p=[0.5, 0.3, 0.2]), own.integers(0, 25, 40)
    members = np.eye(3)[classes]
    targets, model = members / members.mean(0) - 1, KernelRidge(kernel="rbf", gamma=1 / seen.var(0).sum())
    left_out = cross_val_predict(model, seen, targets, groups=groups, cv=LeaveOneGroupOut())
    scores = np.vstack([left_out, model.fit(seen, targets).predict(rows[40:])]).round(6)
    return {"rows": rows.tolist(), "classes": classes.tolist(), "groups": groups.tolist(), "scores": scores.tolist()}


def ranking_case(classes: int) -> Case:
    """Eight models with refusals, two of them the same: on all rows, on a few, and on weighted ones."""
    own = np.random.default_rng(classes)
    truth = own.choice(classes, 60, p=own.dirichlet([9] * classes))
    answers = np.where(own.random((8, 60)) < own.random((8, 1)), truth, own.integers(-1, classes, (8, 60)))
    answers[7] = answers[2]
    weights = np.array([np.ones(60), own.random(60) < 0.25, own.uniform(0.1, 3, 60).round(2)])
    scored = [
        [balanced_accuracy_score(truth[w > 0], a[w > 0], sample_weight=w[w > 0]) for a in answers] for w in weights
    ]
    accuracies = (100 * np.array(scored)).round(9)
    subsets = [
        {
            "weights": w.tolist(),
            "accuracy": accuracy.tolist(),
            "ranks": rankdata(-accuracy, "min").astype(int).tolist(),
            "tau": kendalltau(accuracies[0], accuracy).statistic,
        }
        for w, accuracy in zip(weights, accuracies, strict=True)
    ]
    return {"classes": truth.tolist(), "answers": answers.tolist(), "subsets": subsets}


def datasets(stem: Path) -> None:
    """Three rows as Hugging Face's datasets library stores them: an image inside, one by path, and none."""
    picture = Path("preprocess/pixels/testdata/small.jpg").read_bytes()
    table = pa.table(
        {
            "id": [578854927457349632, 2, 3],
            "image": [{"bytes": picture, "path": None}, {"bytes": None, "path": "beside.png"}, None],
            "text": ["a picture inside", "a picture beside", "no picture"],
            "label": [1, 0, 0],
            "tags": [["x", "y"], [], ["z"]],
        }
    )
    features = {"image": {"_type": "Image"}, "label": {"names": ["Real", "Fake"], "_type": "ClassLabel"}}
    table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pq.write_table(table, stem.with_suffix(".parquet"))
    with pa.ipc.new_stream(stem.with_suffix(".arrow"), table.schema) as stream:
        stream.write_table(table, max_chunksize=2)
    compressed = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(stem.with_suffix(".feather"), table.schema, options=compressed) as file:
        file.write_table(table)


def save(path: str, value: object) -> None:
    Path(path).write_text(json.dumps(value, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    save("analyzers/metrics/testdata/reference.json", metrics())
    save("analyzers/metrics/testdata/scipy.json", [paired_case(1), paired_case(5)])
    save("audit/internal/learn/testdata/sklearn.json", rule_case())
    save("analyzers/baselines/testdata/sklearn.json", [words_case(2), words_case(4)])
    save("analyzers/baselines/testdata/kernel.json", kernel_case())
    save("audit/rank/testdata/reference.json", [ranking_case(2), ranking_case(5)])
    datasets(Path("preprocess/dataset/testdata/datasets"))
