import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import hornbeam

ROOT = Path(__file__).parents[2]
SHOP = ROOT / "examples" / "shop"


def read(name, folder=SHOP):
    keys = {"id": str, "customer_id": str} if name == "customers" else {"customer_id": str}
    return pd.read_csv(folder / f"{name}.csv", dtype=keys)


def command(*words, cwd):
    line = [sys.executable, "-m", "hornbeam", *map(str, words)]
    return subprocess.run(line, cwd=cwd, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def db():
    return hornbeam.Database({"orders": read("orders"), "products": read("products")})


@pytest.fixture
def X():
    return read("customers").drop(columns="churned")


@pytest.fixture
def y():
    return read("customers")["churned"]


@pytest.fixture(scope="session")
def model(db):
    customers = read("customers")
    model = hornbeam.RelationalClassifier(db, table="customers", as_of="reviewed")
    return model.fit(customers.drop(columns="churned"), customers["churned"])
