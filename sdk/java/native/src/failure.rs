//! Turns errors and panics into exceptions, since neither may cross into the JVM.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::{
    JNIEnv,
    objects::{JThrowable, JValue},
};

pub enum Failure {
    Library(snowmint::Error),
    Jni(jni::errors::Error),
}

impl From<snowmint::Error> for Failure {
    fn from(cause: snowmint::Error) -> Self {
        Self::Library(cause)
    }
}

impl From<jni::errors::Error> for Failure {
    fn from(cause: jni::errors::Error) -> Self {
        Self::Jni(cause)
    }
}

/// What `work` returns, or else a value that Java ignores, since an exception is pending.
#[inline]
pub fn guarded<T: Default>(
    env: &mut JNIEnv,
    work: impl FnOnce(&mut JNIEnv) -> Result<T, Failure>,
) -> T {
    let (code, message, retry_after) = match catch_unwind(AssertUnwindSafe(|| work(env))) {
        Ok(Ok(value)) => return value,
        Ok(Err(Failure::Library(cause))) => {
            (cause.kind().code(), cause.to_string(), cause.retry_after())
        }
        Ok(Err(Failure::Jni(cause))) => ("internal", cause.to_string(), None),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            ("internal", format!("Snowmint has a fault of its own: {text}"), None)
        }
    };
    // If this fails, the JVM has thrown something itself, as when it is out of memory.
    throw(env, code, &message, retry_after.map_or(-1, |wait| wait.as_millis() as i64)).ok();
    T::default()
}

#[cold]
fn throw(
    env: &mut JNIEnv,
    code: &str,
    message: &str,
    retry_after_ms: i64,
) -> jni::errors::Result<()> {
    if env.exception_check()? {
        return Ok(());
    }
    let (code, message) = (env.new_string(code)?, env.new_string(message)?);
    let exception = env.call_static_method(
        "io/snowmint/Native",
        "failure",
        "(Ljava/lang/String;Ljava/lang/String;J)Ljava/lang/RuntimeException;",
        &[(&code).into(), (&message).into(), JValue::Long(retry_after_ms)],
    )?;
    env.throw(JThrowable::from(exception.l()?))
}
