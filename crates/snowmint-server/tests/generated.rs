//! The gRPC messages are generated ahead, so that a build needs no protobuf compiler.

use std::{env, fs, path::Path};

use prost::Message;

#[test]
fn generated_grpc_files_match_the_proto_file() {
    let descriptors = protox::compile(["snowmint/v1/snowmint.proto"], ["proto"]).unwrap();
    let fresh = tempfile::tempdir().unwrap();
    fs::write(fresh.path().join("snowmint.v1.binpb"), descriptors.encode_to_vec()).unwrap();
    prost_build::Config::new().out_dir(fresh.path()).compile_fds(descriptors).unwrap();

    for name in ["snowmint.v1.rs", "snowmint.v1.binpb"] {
        let (fresh, kept) = (fresh.path().join(name), Path::new("src/grpc/generated").join(name));
        if env::var_os("REGENERATE").is_some() {
            fs::copy(&fresh, &kept).unwrap();
        }
        let is_current = fs::read(fresh).unwrap() == fs::read(kept).unwrap();
        assert!(is_current, "{name} is out of date; run this test with REGENERATE=1");
    }
}
