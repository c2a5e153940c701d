"""Table 3: cAnt-MinerPB against four of Weka's classifiers, on the same folds."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

from fastgp.estimators.ant_miner import AntMinerClassifier
from fastgp.prediction.policies import CHECKPOINT, GO_ON, STOP
from fastgp.prediction.traces import PAPER_FEATURES, RunSet
from fastgp.runs.batch import run_all
from fastgp.runs.statistics import signed_rank
from fastgp.runs.store import Record, RunKey
from fastgp.studies.reports import Rows
from fastgp.studies.run_prediction.paper import LEARNERS, PAPER
from fastgp_kernels.bytecode import Floats

FOLDS, OURS = 10, "cAnt-MinerPB"
_IN_WEKA = {"J48": "trees.J48", "ZeroR": "rules.ZeroR", "PART": "rules.PART", "JRip": "rules.JRip"}
_IN_PYTHON = {
    OURS: AntMinerClassifier,
    "J48": partial(DecisionTreeClassifier, criterion="entropy", min_samples_leaf=2),
    "ZeroR": DummyClassifier,
}


class Labelled(NamedTuple):
    X: Floats
    y: NDArray[np.str_]

    @classmethod
    def of(cls, runs: RunSet, target: float) -> "Labelled":
        features = runs.features(CHECKPOINT)
        X = np.column_stack([features[name] for name in PAPER_FEATURES])
        return cls(X, np.where(runs.succeed(target), GO_ON, STOP))

    def save_arff(self, path: Path) -> None:
        header = [f"@attribute {name} numeric" for name in PAPER_FEATURES]
        rows = [",".join(map(str, [*x, y])) for x, y in zip(self.X.tolist(), self.y, strict=True)]
        lines = ["@relation runs", *header, f"@attribute class {{{STOP},{GO_ON}}}", "@data", *rows]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def weka_jar() -> str | None:
    jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
    return jar if Path(jar).is_file() and shutil.which("java") else None


def _with_weka(jar: str, learner: str, training: Labelled, test: Labelled) -> list[float]:
    with TemporaryDirectory() as folder:
        training.save_arff(Path(folder, "training.arff"))
        test.save_arff(Path(folder, "test.arff"))
        command = ["java", "-cp", str(Path(jar).resolve()), f"weka.classifiers.{_IN_WEKA[learner]}"]
        command += ["-t", "training.arff", "-T", "test.arff", "-o"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    counts = re.findall(r"Correctly Classified Instances\s+(\d+)", done.stdout)
    if len(counts) != 2:
        raise ValueError(f"Weka's {learner} failed: {done.stderr.strip()[:300]}")
    return [int(count) / len(part.y) for count, part in zip(counts, (training, test), strict=True)]


def _fold(sets: Mapping[str, Labelled], jar: str | None, key: RunKey) -> Record:
    X, y = sets[key.problem]
    # Runs are in random order, so dealing each class out in turn stratifies them.
    is_test = y.argsort(kind="stable").argsort() % FOLDS == key.seed
    parts = Labelled(X[~is_test], y[~is_test]), Labelled(X[is_test], y[is_test])
    if jar and key.arm in _IN_WEKA:
        accuracies = _with_weka(jar, key.arm, *parts)
    else:
        model: Any = _IN_PYTHON[key.arm](random_state=key.seed).fit(*parts[0])
        accuracies = [model.score(*part) for part in parts]
    return {"training": 100 * accuracies[0], "held out": 100 * accuracies[1]}


def accuracies(sets: Mapping[str, Labelled], n_jobs: int) -> Rows:
    jar = weka_jar()
    learners = [learner for learner in LEARNERS if jar or learner in _IN_PYTHON]
    keys = [RunKey(name, arm, fold) for name in sets for arm in learners for fold in range(FOLDS)]
    done = run_all(partial(_fold, sets, jar), keys, n_jobs, progress=True)

    def by_fold(name: str, learner: str, part: str) -> Floats:
        return np.array([done[RunKey(name, learner, fold)][part] for fold in range(FOLDS)])

    rows = []
    for name, learner in dict.fromkeys(key[:2] for key in keys):
        held_out, is_ours = by_fold(name, learner, "held out"), learner == OURS
        rows.append(
            {
                "problem": name,
                "learner": learner + " (stand-in)" * (not jar and not is_ours),
                "held-out %": float(held_out.mean()),
                "deviation": float(held_out.std(ddof=1)),
                "training %": float(by_fold(name, learner, "training").mean()),
                "paper's %": PAPER[name].accuracies[LEARNERS.index(learner)],
                f"p against {OURS}": (
                    "" if is_ours else signed_rank(held_out, by_fold(name, OURS, "held out"))[0]
                ),
            }
        )
    return rows
