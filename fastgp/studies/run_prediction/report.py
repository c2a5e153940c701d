"""Writes the study up."""

from fastgp.prediction import learning
from fastgp.prediction.policies import CHECKPOINT, GO_ON, STOP, StopPolicy
from fastgp.prediction.published import PAPER_POLICIES
from fastgp.prediction.traces import PAPER_FEATURES
from fastgp.runs.store import Record
from fastgp.studies.reports import Report, Rows
from fastgp.studies.run_prediction import classifiers, fair, stopping
from fastgp.studies.run_prediction.experiment import Results
from fastgp.studies.run_prediction.paper import (
    CITATION,
    LABELLED_RUNS,
    PAPER,
    SAMPLE_ROWS,
    TEST_RUNS,
)


class RunPredictionReport(Report):
    def __init__(self, results: Results) -> None:
        super().__init__(results.store.path.parent)
        self.results, self._lists, one_class = results, dict[str, StopPolicy](), []
        for name in results.problems:
            training, target = results.sets[name, "training"], results.target(name)
            if training.succeed(target).all():
                one_class.append(name)
            else:
                self._lists[name] = learning.rule_list(training, target)
        self._selected = {
            name: learning.selected_from(
                rules, results.sets[name, "training"], results.target(name)
            )
            for name, rules in self._lists.items()
            if name in PAPER
        }
        findings = [f"{name} has one class, so nothing was learned on it." for name in one_class]
        if self._lists:
            findings += self._write_fair_comparison()
        self._write_labelled_sets()
        if self._selected:
            findings += self._write_classifiers()
            self._write_stopping()
        runs = len(results.sets[results.problems[0], "test"])
        self.write(
            "Run prediction",
            f"A reproduction of {CITATION}, with {runs:,} labelled runs and as many test runs a "
            f"problem (the paper has {LABELLED_RUNS:,} and {TEST_RUNS}). It gives no grammar, "
            "fitness or points, so its figures cannot be matched exactly. Brackets hold 95% "
            "intervals. Every policy is learned from the labelled runs alone.",
            "\n".join(f"- {finding}" for finding in findings),
        )

    def _write_fair_comparison(self) -> list[str]:
        found = {n: fair.trials(self.results, n, rules) for n, rules in self._lists.items()}
        rows = fair.table(found)
        self.table(
            "fair_comparison",
            "Successes per evaluation",
            "As a multiple of no stopping, on the test runs. Under every policy a run ends when it "
            "succeeds, and a stopped run is charged what it used. The second figure also charges "
            "the labelled runs, and the third credits their successes too. The online policy uses "
            "no labelled runs: its learning is in all three. The paper implies 1.15 to 1.44.",
            rows,
        )
        by_policy = {row["policy"]: row for row in rows if found.keys() <= row.keys()}
        ranked = sorted(by_policy, key=lambda policy: -by_policy[policy]["geometric mean"].value)
        simple = next(policy for policy in ranked if policy in fair.BASELINES)
        learned = next(policy for policy in ranked if policy not in fair.BASELINES)
        default = by_policy[fair.DEFAULT]
        return [
            f"The default policy gives {default['geometric mean']} times the successes per "
            f"evaluation of no stopping. Charged for its labelled runs it gives "
            f"{default['charged for learning']}, and learned online "
            f"{by_policy[fair.ONLINE]['geometric mean']}.",
            f"The paper's method, with rules selected from cAnt-MinerPB's list, gives "
            f"{by_policy['selected rules']['geometric mean']}.",
            f"The best learned policy ({learned}) gives "
            f"{fair.ratio(list(found.values()), learned, simple)} times the rate of the best "
            f"simple one ({simple}).",
        ]

    def _class_counts(self, name: str) -> Record:
        sets, target = self.results.sets, self.results.target(name)
        runs, good = sets[name, "training"], int(sets[name, "training"].succeed(target).sum())
        row = {"problem": name, "threshold": 1 / (1 + target), STOP: len(runs) - good, GO_ON: good}
        if paper := PAPER.get(name):
            printed = int((runs.best_losses[:, -1] < 1 / paper.threshold - 1).sum())
            remark = " (one class)" * (printed in (0, len(runs)))
            row |= {
                "paper's threshold": paper.threshold,
                "paper's no": LABELLED_RUNS - paper.successes,
                "paper's yes": paper.successes,
                "our yes at its threshold": f"{printed}{remark}",
                "yes % with no wraps": float(100 * sets[name, "no wraps"].succeed(target).mean()),
            }
        return row

    def _labelled(self, name: str) -> classifiers.Labelled:
        runs = self.results.sets[name, "training"]
        return classifiers.Labelled.of(runs, self.results.target(name))

    def _write_labelled_sets(self) -> None:
        self.table(
            "table_1",
            "Table 1: labelled runs",
            "A run succeeds if its last best fitness, 1/(1 + loss), reaches the threshold. Ours is "
            "calibrated to the paper's share of successes, as nearly as ties allow.",
            list(map(self._class_counts, self.results.problems)),
        )
        first, columns = self.results.problems[0], ("runs of", *PAPER_FEATURES, "class")
        X, y = self._labelled(first)
        samples = [(f"{first}, ours", *x, str(c)) for x, c in zip(X[:3].tolist(), y, strict=False)]
        samples += [("f1, the paper's", *row) for row in SAMPLE_ROWS]
        self.table(
            "table_2",
            "Table 2: sample rows",
            "Changes from generation 1 to 10. Each whole set is beside this report, as ARFF.",
            [dict(zip(columns, row, strict=True)) for row in samples],
        )
        for name, rules in self._lists.items():
            self._labelled(name).save_arff(self.folder / f"{name}.arff")
            rules.save(self.folder / f"{name}.rules")
        for name, rules in list(self._lists.items())[:1]:
            self.section(
                "Listing 1: a learned list",
                f"That of {name}; the others are in `.rules` files. The paper's for f1 has 18 "
                "rules, of one or two terms each.",
                f"```\n{rules.checkpoints[CHECKPOINT]}\n```",
            )

    def _write_classifiers(self) -> list[str]:
        sets = {name: self._labelled(name) for name in self._selected}
        rows = classifiers.accuracies(sets, self.results.n_jobs)
        rivals = "The rivals are Weka's own, at their defaults."
        if not classifiers.weka_jar():
            rivals = (
                "Weka was not found, so PART and JRip are left out, and scikit-learn's unpruned "
                "tree and majority classifier stand in for J48 and ZeroR."
            )
        self.table(
            "table_3",
            "Table 3: classifiers",
            f"Accuracy over the same ten stratified folds, with its deviation across them. "
            f"{rivals} The test is Wilcoxon's, paired by fold.",
            rows,
        )
        best = [
            max((r for r in rows if r["problem"] == n), key=lambda r: r["held-out %"]) for n in sets
        ]
        wins = sum(row["learner"] == classifiers.OURS for row in best)
        return [f"cAnt-MinerPB is the most accurate on {wins} of {len(sets)} problems. {rivals}"]

    def _write_stopping(self) -> None:
        rates: Rows = []
        errors: Rows = []
        for name, ours in self._selected.items():
            test, target = self.results.sets[name, "test"], self.results.target(name)
            cases = {("the paper's figures", TEST_RUNS): PAPER[name].confusion}
            for label, policy in ("ours", ours), ("the paper's", PAPER_POLICIES[f"paper-{name}"]):
                for runs in test[:TEST_RUNS], test:
                    cases[f"{label}, on our runs", len(runs)] = stopping.confusion(
                        policy, runs, target
                    )
            for (label, count), confusion in cases.items():
                row = {"problem": name, "rules": label, "runs": count}
                rates.append(row | stopping.rates(confusion))
                errors.append(row | stopping.errors(confusion))
        self.table(
            "table_4",
            "Table 4: success rates",
            "All rates are worked out from counts, which corrects two of the paper's. This measure "
            "ignores what stopped runs cost, and stopping can only lose successes.",
            rates,
        )
        self.table(
            "table_5",
            "Table 5: selected rules",
            "A run is stopped if any one holds. Ours are chosen automatically.",
            [
                {
                    "problem": name,
                    "ours": _stop_rules(ours),
                    "the paper's": _stop_rules(PAPER_POLICIES[f"paper-{name}"]),
                }
                for name, ours in self._selected.items()
            ],
        )
        self.table(
            "table_6",
            "Table 6: time",
            "With our selected rules, and without compilation. The test is Wilcoxon's. A is the "
            "share of all pairs in which the plain run took longer.",
            stopping.times(self.results, self._selected),
        )
        self.table(
            "table_7",
            "Table 7: errors",
            "A positive is a run that is allowed to finish. The paper names no test; ours is "
            "one-sided.",
            errors,
        )
        path = self.picture("figure_2", "Figure 2: last best fitness", "With our selected rules.")
        stopping.plot(path, self.results, self._selected)


def _stop_rules(policy: StopPolicy) -> str:
    return " ".join(f"`{rule}`" for rule in policy.checkpoints[CHECKPOINT].rules[:-1]) or "none"
