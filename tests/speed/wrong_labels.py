"""How many planted wrong makes lead the queue Doubtful labels, beside cleanlab's ranking.

`python -m tests.speed.wrong_labels [WORKSPACE [MANIFEST]]`. With no workspace, it makes one of the
VMMRdb sample in ../shared. Both rankings get the same features, those of the default probe.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.preprocessing import scale

import motorpool
from benchmarks.data.parts import Parts
from benchmarks.doubts.probe import out_of_fold
from benchmarks.training.config import Config
from benchmarks.training.features import features
from manifests.workspace import Workspace
from tests.speed.timing import show

SAMPLE = Path(__file__).resolve().parents[3] / "shared/data/downloads/vmmrdb"
SEEDS, CHANGED, READ = range(5), 0.05, 0.10
PENALTIES = (1, 0.1, 0.01)
METHODS = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def planted(labels, seed):
    """The labels with one in twenty changed to another class, and which those are."""
    random, (codes, classes) = np.random.default_rng(seed), pd.factorize(labels, sort=True)
    wrong = random.choice(len(codes), round(CHANGED * len(codes)), replace=False)
    codes[wrong] = (codes[wrong] + random.integers(1, len(classes), len(wrong))) % len(classes)
    return pd.Series(classes[codes]), wrong


def ours(x, labels, groups):
    return {"motorpool": out_of_fold(x, labels, groups)["belief"].to_numpy()}


def cleanlab(x, labels, groups):
    """Each of its scores, on logistic regression at scikit-learn's default penalty and others."""
    y, scores = pd.factorize(labels, sort=True)[0], {}
    for c in PENALTIES:
        model, folds = LogisticRegression(C=c, max_iter=1000), StratifiedGroupKFold(10)
        odds = cross_val_predict(
            model, scale(x), y, groups=groups, cv=folds, method="predict_proba"
        )
        for method in METHODS:
            scores[f"cleanlab, {method}, C={c}"] = get_label_quality_scores(y, odds, method=method)
    return scores


def measure(workspace, name):
    part, found, cpu = Parts(workspace)[name], {}, {}
    x = features(workspace, Config(method="probe").pinned(Path()), part.rows)
    groups = workspace.manifest(name, ["group"])["group"]
    for seed in SEEDS:
        labels, wrong = planted(part.rows["label"], seed)
        for rank in (ours, cleanlab):
            started = time.process_time()
            for way, scores in rank(x, labels, groups).items():
                first = np.argsort(scores, kind="stable")[: round(READ * len(scores))]
                found.setdefault(way, []).append(100 * np.isin(wrong, first).mean())
            cpu[rank.__name__] = time.process_time() - started
    rows = [(way, np.mean(each), min(each), max(each)) for way, each in found.items()]
    title = f"{name}, {len(x):,} rows: % of the wrong labels in the first tenth of the queue"
    show(title, ("ranking", "mean", "worst seed", "best seed"), sorted(rows, key=lambda r: -r[1]))
    each = cpu["cleanlab"] / len(PENALTIES)
    print(f"\nCPU seconds: motorpool {cpu['ours']:.2f}, cleanlab {each:.2f} for each penalty")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root, name = [*sys.argv[1:], None, None][:2]
        if root is None:
            if not SAMPLE.is_dir():
                print("Skipped: the real samples are not in ../shared.")
                sys.exit()
            motorpool.ingest(SAMPLE, workspace=scratch)
            motorpool.build("vmmrdb-makers", workspace=scratch)
        measure(Workspace.open(root or scratch), name or "vmmrdb-makers")
