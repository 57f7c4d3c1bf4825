//! Python values as Prolog terms, and back.

use dashu_int::IBig;
use hornbeam::Datum;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyRecursionError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyInt, PyList, PyString, PyTuple, PyType};

use crate::errors::Failure;

/// Conversion recurses, on stacks that Python chooses. The items of a list are all at one depth.
const DEEPEST: usize = 500;

fn term_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    CLASS.import(py, "hornbeam._terms", "Term")
}

fn deeper(depth: usize) -> PyResult<usize> {
    let excess = || PyRecursionError::new_err(format!("a term is nested over {DEEPEST} deep"));
    (depth < DEEPEST).then_some(depth + 1).ok_or_else(excess)
}

pub fn from_python(value: &Bound<'_, PyAny>) -> PyResult<Datum> {
    datum(value, 0)
}

/// The term for each item of an iterable.
pub fn each_from_python(values: &Bound<'_, PyAny>) -> PyResult<Vec<Datum>> {
    items(values, 0)
}

fn items(values: &Bound<'_, PyAny>, depth: usize) -> PyResult<Vec<Datum>> {
    values.try_iter()?.map(|item| datum(&item?, deeper(depth)?)).collect()
}

fn datum(value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Datum> {
    if let Ok(text) = value.cast::<PyString>() {
        return Ok(text.to_str()?.into());
    }
    if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        return Ok(items(value, depth)?.into());
    }
    if value.is_instance(term_class(value.py())?)? {
        let (name, args) = (value.getattr("name")?, items(&value.getattr("args")?, depth)?);
        return Ok(Datum::compound(name.extract()?, args).map_err(Failure::from)?);
    }
    // These take NumPy's scalars too.
    if let Ok(truth) = value.extract::<bool>() {
        return Ok(truth.into());
    }
    if let Ok(whole) = value.extract::<i64>() {
        return Ok(whole.into());
    }
    if value.is_instance_of::<PyInt>() {
        let digits = value.call_method1("__format__", ("x",))?;
        return Ok(IBig::from_str_radix(digits.extract()?, 16).expect("they are digits").into());
    }
    match value.extract::<f64>() {
        Ok(real) if real.is_nan() => Err(PyValueError::new_err("NaN is no Prolog number")),
        Ok(real) => Ok(real.into()),
        Err(_) => Err(PyTypeError::new_err(format!(
            "{} is no Prolog term; give a str, a number, a bool, a list or a Term",
            value.repr()?
        ))),
    }
}

pub fn to_python<'py>(py: Python<'py>, datum: &Datum) -> PyResult<Bound<'py, PyAny>> {
    value(py, datum, 0)
}

fn value<'py>(py: Python<'py>, datum: &Datum, depth: usize) -> PyResult<Bound<'py, PyAny>> {
    let each = |parts: Vec<Datum>| {
        parts.iter().map(|part| value(py, part, deeper(depth)?)).collect::<PyResult<Vec<_>>>()
    };
    if let Ok(whole) = datum.as_integer() {
        whole.into_bound_py_any(py)
    } else if datum.is_integer() {
        // Python limits the decimal digits that it reads, but not the hexadecimal ones.
        let whole: IBig = datum.to_string().parse().expect("they are digits");
        py.get_type::<PyInt>().call1((format!("{whole:x}"), 16))
    } else if let Ok(real) = datum.as_float() {
        real.into_bound_py_any(py)
    } else if let Ok(items) = datum.as_list() {
        each(items)?.into_bound_py_any(py)
    } else if let Ok(text) = datum.as_text() {
        text.into_bound_py_any(py)
    } else if let Ok((name, args)) = datum.as_compound() {
        term_class(py)?.call1((name, PyTuple::new(py, each(args)?)?))
    } else {
        Ok(py.None().into_bound(py))
    }
}

#[pyfunction]
pub fn written(value: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(from_python(value)?.to_string())
}
