"""Readable models from relational data, and a Prolog engine with inductive logic programming.

>>> db = hornbeam.Database({"trans": trans, "account": account})
>>> model = hornbeam.RelationalClassifier(db, table="loan", as_of="date")
>>> model.fit(loans.drop(columns="default"), loans["default"])
>>> print(model.summary())
"""

import importlib
from typing import TYPE_CHECKING

from hornbeam._errors import (
    BudgetError,
    HornbeamError,
    HornbeamWarning,
    InternalError,
    PrologError,
    SourceError,
    TablesError,
    TaskError,
)
from hornbeam._native import VERSION
from hornbeam._report import Report
from hornbeam._terms import Term

__version__: str = VERSION
__all__ = [
    "BudgetError",
    "Database",
    "Engine",
    "HornbeamError",
    "HornbeamWarning",
    "InternalError",
    "Model",
    "PrologError",
    "RelationalClassifier",
    "RelationalFeatures",
    "RelationalRegressor",
    "Report",
    "SourceError",
    "TablesError",
    "TaskError",
    "Term",
    "load",
]

if TYPE_CHECKING:
    from hornbeam._database import Database
    from hornbeam._engine import Engine
    from hornbeam._estimators import RelationalClassifier, RelationalRegressor, load
    from hornbeam._features import RelationalFeatures
    from hornbeam._model import Model
else:
    # Importing scikit-learn takes a second, which the command and the engine should not wait for.
    _MODULES = {
        "Database": "_database",
        "Engine": "_engine",
        "Model": "_model",
        "RelationalClassifier": "_estimators",
        "RelationalFeatures": "_features",
        "RelationalRegressor": "_estimators",
        "load": "_estimators",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
        return getattr(importlib.import_module(f"hornbeam.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
