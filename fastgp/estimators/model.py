"""A fitted formula, and its JSON file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from numpy.typing import ArrayLike

from fastgp.evaluation.arrays import column_names
from fastgp.evaluation.evaluator import Evaluator
from fastgp.files import save_text
from fastgp.messages import unknown
from fastgp.programs.composites import definitions_for
from fastgp.programs.names import as_names
from fastgp.programs.program import Program, restore
from fastgp_kernels.bytecode import Floats

FORMAT, VERSION = "fastgp-model", 1


@dataclass(frozen=True)
class Model:
    program: Program
    target: str = "y"

    def __post_init__(self) -> None:
        if not isinstance(self.program, Program):
            raise TypeError("a model holds a program; make one with fastgp.parse")

    @property
    def formula_(self) -> str:
        return str(self.program)

    @property
    def size_(self) -> int:
        return self.program.size

    def predict(self, X: ArrayLike) -> Floats:
        """`X` is a data frame, or an array with the columns that the formula was fitted on."""
        names, given = self.program.names, column_names(X)
        if names and given:  # other columns may hold anything
            used, names = self.program.variables, None
            if missing := [name for name in used if name not in given]:
                raise ValueError(f"the model uses {unknown('column', missing[0], given)}")
            X = cast(Any, X)[used]
        evaluator = Evaluator(X)
        if names and evaluator.columns != len(names):
            raise ValueError(f"X has {evaluator.columns} columns, but the model expects {names}")
        predictions: Floats = evaluator.predict(self.program)[0]
        return predictions

    def save(self, path: str | Path) -> None:
        """Write the model. If that fails part-way, a file that was there stays whole."""
        document = {
            "format": FORMAT,
            "version": VERSION,
            "target": self.target,
            "columns": self.program.names,
            "formula": self.formula_,
            "primitives": definitions_for(self.program.opcodes),
        }
        save_text(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def load(path: str | Path) -> Model:
    """Read a model that `Model.save` or `fastgp fit` wrote."""
    try:
        return _from_document(json.loads(Path(path).read_bytes()))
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
    (program,) = restore(
        [document["formula"]], as_names(document["columns"]), document["primitives"]
    )
    return Model(program, str(document["target"]))
