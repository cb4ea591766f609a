//! Compiles every file under `cub/v1` with protox, so that building needs no `protoc`.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use heck::ToShoutySnakeCase;
use prost::Message;
use prost_types::FileDescriptorSet;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=cub");
    let mut files = Vec::new();
    for entry in fs::read_dir("cub/v1")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "proto") {
            files.push(path);
        }
    }
    files.sort();

    let descriptors = protox::compile(&files, ["."])?;
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("descriptors.bin"), descriptors.encode_to_vec())?;
    fs::write(out_dir.join("methods.rs"), methods(&descriptors))?;
    tonic_prost_build::configure()
        .build_transport(false)
        .build_server(false)
        .btree_map(".")
        .compile_fds(descriptors)?;
    Ok(())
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
