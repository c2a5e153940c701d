"""A fitted formula, and its JSON file."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fastgp.estimators.forms import Forms
from fastgp.evaluation.evaluator import Evaluator
from fastgp.files import read_text, save_text
from fastgp.formulas.front import Entry, Front
from fastgp.messages import unknown
from fastgp.programs.composites import definitions_for
from fastgp.programs.names import as_names, column_names
from fastgp.programs.program import Population, Program, restore
from fastgp.tables.indicators import Categories, with_indicators
from fastgp_kernels.bytecode import Floats

FORMAT, VERSION = "fastgp-model", 1


@dataclass(frozen=True)
class Model(Forms):
    program: Program
    target: str = "y"
    front_: Front | None = None
    categories: Categories = field(default_factory=dict)  # of the text columns that it reads

    def __post_init__(self) -> None:
        if not isinstance(self.program, Program):
            raise TypeError("a model holds a program; make one with fastgp.parse")

    def program_at(self, index: int | None) -> Program:
        if index is None:
            return self.program
        if not self.front_:
            raise ValueError("this model has one formula, and no front to choose from")
        return self.front_.program_at(index)

    def predict(self, X: Any, index: int | None = None) -> Floats:
        """`X` is a data frame, or an array with the columns that the formula was fitted on."""
        program, given = self.program_at(index), column_names(X)
        if program.names and given:  # other columns may hold anything

            def column(name: str) -> Any:
                if name not in given:
                    raise ValueError(f"the model uses {unknown('column', name, given)}")
                return np.asarray(X[name])

            used = with_indicators(program.variables, self.categories, column, column)
            rows = np.column_stack(used) if used else np.empty((len(X), 0))
            evaluator = Evaluator(rows, names=program.variables)
        else:
            evaluator = Evaluator(X)
            if program.names and evaluator.columns != len(program.names):
                raise ValueError(
                    f"X has {evaluator.columns} columns, but the model expects {program.names}"
                )
        predictions: Floats = evaluator.predict(program)[0]
        return predictions

    def save(self, path: str | Path) -> None:
        """Write the model. If that fails part-way, a file that was there stays whole."""
        entries = list(self.front_ or ())
        programs = Population([self.program, *(entry.program for entry in entries)])
        document: dict[str, Any] = {
            "format": FORMAT,
            "version": VERSION,
            "target": self.target,
            "columns": self.program.names,
            "categories": self.categories,
            "formula": self.formula_,
            "primitives": definitions_for(programs.packed.opcodes),
            "front": [{"formula": entry.formula, "loss": entry.loss} for entry in entries],
        }
        save_text(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def load(path: str | Path) -> Model:
    """Read a model that `Model.save` or `fastgp fit` wrote."""
    try:
        return _from_document(json.loads(read_text(path)))
    except KeyError as error:
        raise ValueError(f"cannot load the model {path}: it has no {error}") from None
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"cannot load the model {path}: it is not valid JSON ({error})") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"cannot load the model {path}: {error}") from None


def _from_document(document: Any) -> Model:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a fastgp model")
    if document["version"] != VERSION:
        raise ValueError(
            f"its format is version {document['version']!r}, and this fastgp reads version "
            f"{VERSION}; upgrade fastgp"
        )
    listed = document["front"]
    formulas = [document["formula"], *(entry["formula"] for entry in listed)]
    program, *others = restore(formulas, as_names(document["columns"]), document["primitives"])
    entries = tuple(map(Entry, others, (float(entry["loss"]) for entry in listed)))
    if others and program not in others:
        raise ValueError("its formula is not on its front")
    front = Front(entries, others.index(program)) if others else None
    categories = {
        name: as_names(values) or () for name, values in dict(document["categories"]).items()
    }
    return Model(program, str(document["target"]), front, categories)
