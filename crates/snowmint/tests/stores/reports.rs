//! Reports on many namespaces at once.

use snowmint::{__private::MintExt, Definition, Mint};
use snowmint_rig::{Backend, Server, Suite};

use crate::support::{block_on, without_time_outs};

pub fn add_to(suite: &mut Suite) {
    for backend in Backend::ALL {
        suite.on_shared(backend, "reports::status_of_many_is_that_of_each", status_of_many);
    }
}

fn status_of_many(server: &Server) {
    let url = server.fresh_url();
    let writer = Mint::open_with(&url, without_time_outs()).unwrap();
    // `a-1` comes after `a`, and yet its slots' keys come before those of `a`.
    let names = ["a", "a-1", "a.1", "a0"].map(str::to_owned).into_iter();
    for (index, name) in names.chain((0..40).map(|index| format!("n{index}"))).enumerate() {
        let definition = match index {
            4..8 => Definition::segment().with_start(index as u64),
            8..10 => Definition::snowflake().with_once(true),
            _ => Definition::snowflake(),
        };
        writer.create(&name, definition).unwrap();
        if index < 12 {
            writer.generator(&name).unwrap();
        }
    }
    writer.close().unwrap();

    let reader = Mint::open_with(&url, without_time_outs()).unwrap();
    let names = block_on(reader.names()).unwrap();
    let calls_before = reader.snapshot().store.calls;
    let (together, unreadable) = block_on(reader.status_of(names.clone())).unwrap();
    let calls = reader.snapshot().store.calls - calls_before;
    assert!(calls <= 8 || server.backend() == Backend::Zookeeper, "{calls}");
    assert_eq!(unreadable, []);
    let each: Vec<_> = names.iter().map(|name| reader.status(name).unwrap()).collect();
    assert_eq!(format!("{together:#?}"), format!("{each:#?}"));
    assert_eq!(together.iter().filter(|status| !status.slots.is_empty()).count(), 8);
}
