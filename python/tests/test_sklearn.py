"""Scikit-learn's own checks. Their data is one table, so test_estimators.py covers keys and joins.

Scikit-learn itself skips the checks of the array API, which does not apply to tables.
"""

import pytest
from sklearn.utils import estimator_checks as checks

from hornbeam import RelationalClassifier, RelationalFeatures, RelationalRegressor

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.HornbeamWarning")
ESTIMATORS = [RelationalClassifier(), RelationalRegressor(), RelationalFeatures()]


@checks.parametrize_with_checks(ESTIMATORS)
def test_the_usual_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_output_transform_pandas,
    ],
)
def test_the_checks_of_frames(check):
    check("RelationalFeatures", RelationalFeatures())


@pytest.mark.xfail(
    raises=AssertionError,
    reason="It wants an error if columns are moved or added, but a table's are found by name",
)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_check_of_column_order(estimator):
    checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
