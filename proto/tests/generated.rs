//! Holds `generated/` to the files under `cub/v1`. A build script would have every `cargo install`
//! compile a protobuf compiler first.

use std::path::Path;
use std::{env, fs};

use heck::ToShoutySnakeCase;
use prost::Message;
use prost_types::FileDescriptorSet;

#[test]
fn the_generated_code_is_that_of_the_api() {
    let fresh = tempfile::tempdir().unwrap();
    generate(fresh.path());
    for name in ["cub.v1.rs", "descriptors.bin", "methods.rs"] {
        let (stored, fresh) = (Path::new("generated").join(name), fresh.path().join(name));
        if env::var_os("CUB_WRITE_CODE").is_some() {
            fs::copy(&fresh, &stored).unwrap();
        }
        assert!(
            fs::read(stored).unwrap() == fs::read(fresh).unwrap(),
            "{name} is out of date. Run `CUB_WRITE_CODE=1 cargo test -p cub-proto --test generated`"
        );
    }
}

fn generate(folder: &Path) {
    let files = fs::read_dir("cub/v1").unwrap().map(|entry| entry.unwrap().path());
    let mut files = Vec::from_iter(files.filter(|it| it.extension() == Some("proto".as_ref())));
    files.sort();

    let descriptors = protox::compile(&files, ["."]).unwrap();
    fs::write(folder.join("descriptors.bin"), descriptors.encode_to_vec()).unwrap();
    fs::write(folder.join("methods.rs"), methods(&descriptors)).unwrap();
    tonic_prost_build::configure()
        .build_transport(false)
        .build_server(false)
        .btree_map(".")
        .out_dir(folder)
        .compile_fds(descriptors)
        .unwrap();
}

/// A constant for each method, such as `GET_TASK`.
fn methods(descriptors: &FileDescriptorSet) -> String {
    let mut code = String::new();
    for service in descriptors.file.iter().flat_map(|file| &file.service) {
        for method in &service.method {
            let message = |name: &str| name.replace(".cub.v1.", "v1::");
            let (request, mut answer) =
                (message(method.input_type()), message(method.output_type()));
            if method.server_streaming() {
                answer = format!("Stream<{answer}>");
            }
            code += &format!(
                "pub const {}: Method<{request}, {answer}> = Method::at(\"/cub.v1.{}/{}\");\n",
                method.name().to_shouty_snake_case(),
                service.name(),
                method.name(),
            );
        }
    }
    code
}
