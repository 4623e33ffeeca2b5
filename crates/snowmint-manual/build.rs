//! Turns each page's Rust blocks into one program. They are not doctests, because a test must
//! point their URLs at its own servers.

#[allow(dead_code, reason = "only the blocks matter here")]
#[path = "src/page.rs"]
mod page;

use std::{env, fs, path::Path};

use page::Page;

fn main() {
    println!("cargo::rerun-if-changed=../../docs");
    let mut programs = String::new();
    for page in Page::all() {
        println!("cargo::rerun-if-changed=../../{}", page.path);
        programs.extend(program_of(&page));
    }
    let file = Path::new(&env::var_os("OUT_DIR").unwrap()).join("programs.rs");
    fs::write(file, format!("&[\n{programs}]")).unwrap();
}

/// Each block is nested in the one before, so that it can use that one's imports and variables.
fn program_of(page: &Page) -> Option<String> {
    let blocks = page.sections.iter().flat_map(|section| &section.blocks);
    let (mut code, mut ends, mut urls) = (String::new(), String::new(), Vec::new());
    for block in blocks.filter(|block| block.kind == "rust") {
        code += &format!("{{ // {}:{}\n", page.path, block.line);
        for line in block.text.lines() {
            code += &with_urls_as_arguments(line, &mut urls);
        }
        if block.text.contains("fn main(") {
            code += "main()?;\n";
        }
        ends += "}";
    }
    let path = &page.path;
    let run = format!("|| finish(async {{\n{code}{ends} Ok(()) }})");
    (!code.is_empty())
        .then(|| format!("Program {{ page: {path:?}, urls: &{urls:?}, run: {run} }},\n"))
}

fn with_urls_as_arguments<'a>(line: &'a str, urls: &mut Vec<&'a str>) -> String {
    let code = line.split_once("// ").map_or(line, |(code, _comment)| code);
    let parts = code.split('"').enumerate().map(|(index, part)| match index % 2 {
        0 => part.to_owned(),
        _ if part.contains("://") => {
            urls.push(part);
            format!("argument({})", urls.len())
        }
        _ => format!("\"{part}\""),
    });
    parts.collect::<String>() + "\n"
}
