//! The methods of `io.snowmint.Native`, which says what each does.
//!
//! An object or a task crosses as the address of its box. Java frees an object only when nothing
//! can reach it, so `close` frees nothing, and is safe beside any other call.

// JNI finds functions by their names, and hands addresses back as numbers.
#![allow(unsafe_code)]

mod exit;
mod failure;

use std::{ptr, task::Poll};

use failure::{Failure, guarded};
use jni::{
    JNIEnv,
    objects::{JClass, JObject, JString},
    sys::{jboolean, jint, jlong, jobject},
};
use snowmint::{__private::GeneratorExt, ErrorKind, Id};
use snowmint_bridge::{Object, Output, Task, mail};

/// Declares static native methods. Each returns a default value after it has thrown.
macro_rules! methods {
    ($($symbol:literal fn $name:ident($env:pat $(, $argument:ident: $type:ty)*) -> $result:ty $body:block)+) => {$(
        #[unsafe(export_name = concat!("Java_io_snowmint_Native_", $symbol))]
        extern "system" fn $name(mut env: JNIEnv, _: JClass $(, $argument: $type)*) -> $result {
            guarded(&mut env, |$env| $body)
        }
    )+};
}

methods! {
    "open" fn open(env, json: JString) -> jlong {
        Ok(boxed(snowmint_bridge::open(text(env, &json)?)))
    }
    "call" fn call(env, mint: Handle, json: JString) -> jlong {
        Ok(boxed(mint.get().call(text(env, &json)?)))
    }
    "ids" fn ids(_, generator: Handle, count: jint) -> jlong {
        Ok(boxed(generator.get().ids(count.into())))
    }
    "texts" fn texts(env, serials: Handle, scope: JString, count: jint) -> jlong {
        Ok(boxed(serials.get().texts(text(env, &scope)?, count.into())))
    }
    "poll" fn poll(env, task: jlong, waiter: jlong) -> jobject {
        // SAFETY: only the thread that started the task has its address, and it frees it last.
        match unsafe { &mut *(task as *mut Task) }.poll(&mail::waker(waiter as u64)) {
            Poll::Pending => Ok(ptr::null_mut()),
            Poll::Ready(output) => Ok(to_java(env, output?)?.into_raw()),
        }
    }
    "freeTask" fn free_task(_, task: jlong) -> () {
        // SAFETY: as in `poll`.
        drop(unsafe { Box::from_raw(task as *mut Task) });
        Ok(())
    }
    "free" fn free(_, object: Handle) -> () {
        // SAFETY: a cleaner calls this, once, when no thread can reach the object.
        drop(unsafe { Box::from_raw(object.0 as *mut Object) });
        Ok(())
    }
    "window" fn window(env, generator: Handle, part: jint) -> jobject {
        let word = generator.get().generator()?.window().0[part as usize];
        // SAFETY: Java touches the word only atomically, and keeps the generator reachable meanwhile.
        Ok(unsafe { env.new_direct_byte_buffer(word.as_ptr().cast(), size_of::<u64>()) }?.into_raw())
    }
    "stride" fn stride(_, generator: Handle) -> jlong {
        Ok(generator.get().generator()?.window().1 as jlong)
    }
    "redeem" fn redeem(_, generator: Handle, ticket: jlong) -> jlong {
        match generator.get().generator()?.try_redeem(ticket as u64) {
            // An outage, too, is waited out. The task that waits is the one to say why it cannot.
            Err(cause) if cause.kind() != ErrorKind::Closed => Ok(-1),
            id => Ok(id?.as_i64()),
        }
    }
    "encode" fn encode(env, codec: Handle, id: jlong) -> jobject {
        Ok(env.new_string(codec.get().codec()?.encode(Id::try_from(id)?).as_str())?.into_raw())
    }
    "decode" fn decode(env, codec: Handle, public_id: JString) -> jlong {
        Ok(codec.get().codec()?.decode(&text(env, &public_id)?)?.as_i64())
    }
    "closeAtExit" fn close_at_exit(_, mint: Handle, is_open: jboolean) -> () {
        exit::note(mint.0, mint.get(), is_open != 0);
        Ok(())
    }
    "nextWakeUp" fn next_wake_up(_) -> jlong {
        Ok(mail::wake_ups().wait().map_or(-1, |waiter| waiter as jlong))
    }
    "nextRecord" fn next_record(env) -> jobject {
        let Some(record) = mail::records().wait() else { return Ok(ptr::null_mut()) };
        Ok(texts_to_java(env, &[record.level.to_owned(), record.text])?.into_raw())
    }
    "interruptMail" fn interrupt_mail(_) -> () {
        mail::wake_ups().interrupt();
        mail::records().interrupt();
        Ok(())
    }
}

/// The address of an object, as an argument.
#[repr(transparent)]
struct Handle(jlong);

impl Handle {
    fn get(&self) -> &Object {
        // SAFETY: Java keeps the object reachable until the method has returned.
        unsafe { &*(self.0 as *const Object) }
    }
}

fn boxed<T>(value: T) -> jlong {
    Box::into_raw(Box::new(value)) as jlong
}

fn text(env: &mut JNIEnv, text: &JString) -> Result<String, Failure> {
    // SAFETY: the method's signature says that it is a string. The safe way looks its class up.
    Ok(unsafe { env.get_string_unchecked(text) }?.into())
}

/// An object becomes an array of its address alone.
fn to_java<'a>(env: &mut JNIEnv<'a>, output: Output) -> Result<JObject<'a>, Failure> {
    let numbers = match output {
        Output::Json(json) => return Ok(env.new_string(json)?.into()),
        Output::Texts(texts) => return texts_to_java(env, &texts),
        Output::Object(object) => vec![boxed(object)],
        Output::Ids(ids) => ids.into_iter().map(Id::as_i64).collect(),
    };
    let array = env.new_long_array(numbers.len() as jint)?;
    env.set_long_array_region(&array, 0, &numbers)?;
    Ok(array.into())
}

fn texts_to_java<'a>(env: &mut JNIEnv<'a>, texts: &[String]) -> Result<JObject<'a>, Failure> {
    let array = env.new_object_array(texts.len() as jint, "java/lang/String", JObject::null())?;
    for (index, text) in (0..).zip(texts) {
        let text = env.auto_local(env.new_string(text)?);
        env.set_object_array_element(&array, index, &text)?;
    }
    Ok(array.into())
}
