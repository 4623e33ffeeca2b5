//! The module `snowmint._native`, which `_native.pyi` describes.
//!
//! Only what must be fast or must release the GIL is here. Opening again after a fork is in Python.

use std::{
    sync::{Arc, Mutex, PoisonError},
    task::{Poll, Wake, Waker},
    thread::{self, Thread},
    time::Duration,
};

use pyo3::{IntoPyObjectExt, intern, prelude::*};
use snowmint::{__private::fork, Error, Id};
use snowmint_bridge::{Object, Output, mail};

/// How long Ctrl-C may go unnoticed.
const SIGNAL_PAUSE: Duration = Duration::from_millis(50);

#[pymodule]
#[pyo3(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    fork::watch();
    module.add_class::<Handle>()?;
    module.add_class::<Task>()?;
    module.add_class::<Drawer>()?;
    module.add_function(wrap_pyfunction!(open, module)?)?;
    module.add_function(wrap_pyfunction!(forks, module)?)?;
    module.add_function(wrap_pyfunction!(next_wake_up, module)?)?;
    module.add_function(wrap_pyfunction!(take_records, module)?)
}

#[pyfunction]
fn open(json: String) -> Task {
    snowmint_bridge::open(json).into()
}

#[pyfunction]
fn forks() -> u64 {
    fork::generation()
}

#[pyfunction]
fn next_wake_up(py: Python<'_>) -> Option<u64> {
    py.detach(|| mail::wake_ups().wait())
}

#[pyfunction]
fn take_records() -> Vec<(&'static str, String, f64)> {
    let records = mail::records().take_all().into_iter();
    records.map(|it| (it.level, it.text, it.made_at.elapsed().as_secs_f64())).collect()
}

#[pyclass(frozen, module = "snowmint._native")]
struct Handle(Object);

#[pymethods]
impl Handle {
    fn call(&self, json: String) -> Task {
        self.0.call(json).into()
    }

    fn ids(&self, count: i64) -> Task {
        self.0.ids(count).into()
    }

    fn texts(&self, scope: String, count: i64) -> Task {
        self.0.texts(scope, count).into()
    }

    fn encode(&self, id: u64) -> PyResult<String> {
        let encode = || Ok(self.0.codec()?.encode(Id::try_from(id)?).to_string());
        encode().map_err(raise)
    }

    fn decode(&self, text: &str) -> PyResult<u64> {
        self.0.codec().and_then(|codec| codec.decode(text)).map(Id::as_u64).map_err(raise)
    }
}

/// The base of `snowmint.Generator`, so that an ID which is in hand costs no Python frame.
#[pyclass(subclass, module = "snowmint._native")]
struct Drawer(Option<Py<Handle>>);

#[pymethods]
impl Drawer {
    #[new]
    #[pyo3(signature = (*_arguments))]
    fn new(_arguments: &Bound<'_, PyAny>) -> Self {
        Self(None)
    }

    /// The next ID. If none is in hand, it waits for no longer than `max-wait`.
    fn next_id(this: &Bound<'_, Self>) -> PyResult<u64> {
        let id = this.borrow().in_hand();
        id.map_or_else(|| this.call_method0(intern!(this.py(), "_wait_for_id"))?.extract(), Ok)
    }

    /// With records to be logged it gives none, since the slow path logs them.
    #[pyo3(name = "_in_hand")]
    fn in_hand(&self) -> Option<u64> {
        self.0
            .as_ref()
            .filter(|_| !mail::records().may_have_items())?
            .get()
            .0
            .generator()
            .ok()?
            .try_next_id()
            .ok()
            .map(Id::as_u64)
    }

    #[pyo3(name = "_draw_from")]
    fn draw_from(&mut self, generator: Py<Handle>) {
        self.0 = Some(generator);
    }
}

/// The lock is only for `Sync`: one caller has the task. `None` once it has been given up.
#[pyclass(module = "snowmint._native")]
struct Task(Mutex<Option<snowmint_bridge::Task>>);

impl From<snowmint_bridge::Task> for Task {
    fn from(task: snowmint_bridge::Task) -> Self {
        Self(Mutex::new(Some(task)))
    }
}

#[pymethods]
impl Task {
    fn wait(&mut self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let waker = Arc::new(Unparker(thread::current())).into();
        loop {
            if let Some(output) = self.poll_with(py, &waker)? {
                return Ok(output);
            }
            py.detach(|| thread::park_timeout(SIGNAL_PAUSE));
            py.check_signals()?;
        }
    }

    fn poll(&mut self, py: Python<'_>, waiter: u64) -> PyResult<Option<Py<PyAny>>> {
        self.poll_with(py, &mail::waker(waiter))
    }

    fn give_up(&mut self) {
        *self.task() = None;
    }
}

impl Task {
    fn task(&mut self) -> &mut Option<snowmint_bridge::Task> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn poll_with(&mut self, py: Python<'_>, waker: &Waker) -> PyResult<Option<Py<PyAny>>> {
        let Some(Poll::Ready(output)) = self.task().as_mut().map(|task| task.poll(waker)) else {
            return Ok(None);
        };
        Ok(Some(match output.map_err(raise)? {
            Output::Object(object) => Handle(object).into_py_any(py)?,
            Output::Json(json) => json.into_py_any(py)?,
            Output::Ids(ids) => Vec::from_iter(ids.into_iter().map(Id::as_u64)).into_py_any(py)?,
            Output::Texts(texts) => texts.into_py_any(py)?,
        }))
    }
}

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

fn raise(cause: Error) -> PyErr {
    pyo3::import_exception!(snowmint, SnowmintError);

    let retry_after = cause.retry_after().map(|wait| wait.as_secs_f64());
    SnowmintError::new_err((cause.kind().code(), cause.to_string(), retry_after))
}
