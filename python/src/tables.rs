//! Tables from the Arrow C stream interface, with their types.

use std::fmt::Write;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::temporal_conversions::as_datetime;
use arrow_array::types::{
    ArrowTemporalType, Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, DecimalType,
    Float16Type, Float32Type, Float64Type,
};
use arrow_array::{
    Array, ArrowPrimitiveType, PrimitiveArray, RecordBatch, RecordBatchReader,
    downcast_integer_array, downcast_temporal_array, new_empty_array,
};
use arrow_pyarrow::FromPyArrow;
use arrow_schema::{DataType, SchemaRef, TimeUnit};
use hornbeam::{Error, TableValue, ValueType};
use pyo3::prelude::*;

use crate::errors::{self, Result, guarded};

type Values<'a> = Box<dyn Iterator<Item = TableValue> + 'a>;

#[pyclass(frozen, module = "hornbeam._native")]
pub struct Tables(pub hornbeam::Tables);

#[pymethods]
impl Tables {
    #[new]
    fn new() -> Tables {
        Tables(hornbeam::Tables::new())
    }

    fn with_columns(
        &self,
        py: Python<'_>,
        table: &str,
        stream: &Bound<'_, PyAny>,
    ) -> Result<Tables> {
        let (schema, batches) = guarded(|| read(stream))?;
        let (mut tables, mut unread) = (self.0.clone(), Vec::new());
        let given: usize = batches.iter().map(RecordBatch::num_rows).sum();
        let absent = tables.rows(table).map_or(0, |rows| rows.saturating_sub(given));
        py.detach(|| {
            guarded(|| {
                for (at, field) in schema.fields().iter().enumerate() {
                    let Some((kind, _)) = values(&new_empty_array(field.data_type())) else {
                        unread.push(field);
                        continue;
                    };
                    let cells =
                        batches.iter().flat_map(|it| values(it.column(at))).flat_map(|it| it.1);
                    let cells = cells.chain(std::iter::repeat_n(TableValue::Missing, absent));
                    tables.add_typed_column(table, field.name(), kind, cells);
                }
                Ok(())
            })
        })?;
        for field in unread {
            let (name, kind) = (field.name(), field.data_type());
            errors::warn(py, &format!("{table}.{name} is left out, as it has the type {kind}"))?;
        }
        match tables.rows(table) {
            Some(_) => Ok(Tables(tables)),
            None => Err(Error::Tables(format!("{table} has no column that can be read")).into()),
        }
    }

    fn with_rows(&self, py: Python<'_>, others: &Tables) -> Result<Tables> {
        py.detach(|| guarded(|| Ok(Tables(self.0.with_rows(&others.0)))))
    }
}

/// The text that names each value of a table's first column.
#[pyfunction]
pub fn texts(stream: &Bound<'_, PyAny>) -> Result<Vec<String>> {
    guarded(|| {
        let (_, batches) = read(stream)?;
        let cells = batches.iter().flat_map(|it| values(it.column(0))).flat_map(|it| it.1);
        Ok(cells.map(|it| it.to_string()).collect())
    })
}

fn read(stream: &Bound<'_, PyAny>) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let reader = RecordBatchStreamReader::from_pyarrow_bound(stream)?;
    let (schema, batches) = (reader.schema(), reader.collect::<std::result::Result<_, _>>());
    Ok((schema, batches.map_err(|error| Error::Tables(error.to_string()))?))
}

fn each<'a, T, V: Into<TableValue>>(
    kind: ValueType,
    cells: impl IntoIterator<Item = Option<T>, IntoIter: 'a>,
    convert: impl Fn(T) -> V + 'a,
) -> Option<(ValueType, Values<'a>)> {
    Some((kind, Box::new(cells.into_iter().map(move |cell| cell.map(&convert).into()))))
}

/// What an array holds, and its values, unless Hornbeam has no use for its type.
fn values(array: &dyn Array) -> Option<(ValueType, Values<'_>)> {
    use ValueType::{Category, Number, Text};
    match array.data_type() {
        DataType::Null => each(Text, std::iter::repeat_n(None::<&str>, array.len()), |it| it),
        DataType::Boolean => each(Category, array.as_boolean(), |it| it),
        DataType::Utf8 => each(Text, array.as_string::<i32>(), |it| it),
        DataType::LargeUtf8 => each(Text, array.as_string::<i64>(), |it| it),
        DataType::Utf8View => each(Text, array.as_string_view(), |it| it),
        DataType::Binary => each(Text, array.as_binary::<i32>(), hexadecimal),
        DataType::LargeBinary => each(Text, array.as_binary::<i64>(), hexadecimal),
        DataType::BinaryView => each(Text, array.as_binary_view(), hexadecimal),
        DataType::FixedSizeBinary(_) => each(Text, array.as_fixed_size_binary(), hexadecimal),
        DataType::Float16 => each(Number, array.as_primitive::<Float16Type>(), f64::from),
        DataType::Float32 => each(Number, array.as_primitive::<Float32Type>(), f64::from),
        DataType::Float64 => each(Number, array.as_primitive::<Float64Type>(), |it| it),
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array),
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array),
        DataType::Duration(unit) => durations(array, *unit),
        DataType::Dictionary(..) => categories(array),
        kind if kind.is_integer() => downcast_integer_array!(array => integers(array), _ => None),
        _ => downcast_temporal_array!(array => times(array), _ => None),
    }
}

fn integers<T>(array: &PrimitiveArray<T>) -> Option<(ValueType, Values<'_>)>
where
    T: ArrowPrimitiveType<Native: Into<i128>>,
{
    each(ValueType::Integer, array, |whole| {
        let whole: i128 = whole.into();
        i64::try_from(whole).map_or_else(|_| whole.to_string().into(), TableValue::Integer)
    })
}

/// Decimals stay text, so that a long one which is a key loses no digit.
fn decimals<T: DecimalType>(array: &dyn Array) -> Option<(ValueType, Values<'_>)> {
    let array = array.as_primitive::<T>();
    each(ValueType::Number, array, |value| {
        let text = T::format_decimal(value, array.precision(), array.scale());
        if array.scale() > 0 {
            text.trim_end_matches('0').trim_end_matches('.').into()
        } else {
            text
        }
    })
}

fn per_day(unit: TimeUnit) -> f64 {
    86_400.0
        * match unit {
            TimeUnit::Second => 1.0,
            TimeUnit::Millisecond => 1e3,
            TimeUnit::Microsecond => 1e6,
            TimeUnit::Nanosecond => 1e9,
        }
}

/// A duration is in days, as the difference of two dates is.
fn durations(array: &dyn Array, unit: TimeUnit) -> Option<(ValueType, Values<'_>)> {
    use arrow_array::types::*;
    let days = move |count: i64| count as f64 / per_day(unit);
    let kind = ValueType::Number;
    match unit {
        TimeUnit::Second => each(kind, array.as_primitive::<DurationSecondType>(), days),
        TimeUnit::Millisecond => each(kind, array.as_primitive::<DurationMillisecondType>(), days),
        TimeUnit::Microsecond => each(kind, array.as_primitive::<DurationMicrosecondType>(), days),
        TimeUnit::Nanosecond => each(kind, array.as_primitive::<DurationNanosecondType>(), days),
    }
}

/// A time of day is in hours. A timestamp counts from 1970 in UTC, whichever zone it is shown in.
fn times<T>(array: &PrimitiveArray<T>) -> Option<(ValueType, Values<'_>)>
where
    T: ArrowTemporalType<Native: Into<i64>>,
{
    if let DataType::Time32(unit) | DataType::Time64(unit) = T::DATA_TYPE {
        return each(ValueType::Number, array, move |it| 24.0 * it.into() as f64 / per_day(unit));
    }
    each(ValueType::Date, array, |count| match as_datetime::<T>(count.into()) {
        Some(moment) => {
            // The clock's text is cut to whole seconds. Midnight is left out, so a date has one name.
            match &moment.time().to_string()[..8] {
                "00:00:00" => moment.date().to_string(),
                clock => format!("{} {clock}", moment.date()),
            }
        }
        None => format!("{count:?}, which is beyond the calendar"),
    })
}

fn categories(array: &dyn Array) -> Option<(ValueType, Values<'_>)> {
    let dictionary = array.as_any_dictionary();
    let (kind, names) = values(dictionary.values())?;
    let names: Vec<TableValue> = names.collect();
    // With no names, every cell is missing.
    let keys = if names.is_empty() { vec![0; array.len()] } else { dictionary.normalized_keys() };
    let cells = keys.into_iter().enumerate().map(|(row, key)| array.is_valid(row).then_some(key));
    let kind = if kind == ValueType::Date { kind } else { ValueType::Category };
    each(kind, cells, move |key| names[key].clone())
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        _ = write!(text, "{byte:02x}");
        text
    })
}
