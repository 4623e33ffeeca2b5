//! A Markdown page, as far as a test cares: its code blocks, links and anchors.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    /// From the top of the checkout.
    pub path: String,
    pub sections: Vec<Section>,
    /// The targets of its links and images.
    pub links: Vec<String>,
    pub anchors: Vec<String>,
}

/// What stands under a heading of the first or second level.
#[derive(Default)]
pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// The language after the fence, if there is one.
    pub kind: String,
    pub line: usize,
    pub text: String,
}

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
}

impl Page {
    /// Every Markdown file of the checkout.
    pub fn all() -> Vec<Self> {
        let mut folders = vec![checkout()];
        let mut pages = Vec::new();
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
                if name.ends_with(".md") {
                    let relative = path.strip_prefix(checkout()).unwrap().to_str().unwrap();
                    pages.push(Self::parse(relative, &fs::read_to_string(&path).unwrap()));
                } else if entry.file_type().unwrap().is_dir() && !is_made_by_tools(&name) {
                    folders.push(path);
                }
            }
        }
        pages.sort_by(|a, b| a.path.cmp(&b.path));
        pages
    }

    pub fn parse(path: &str, source: &str) -> Self {
        let mut page = Self { path: path.to_owned(), ..Self::default() };
        let (mut section, mut kind, mut text) = (Section::default(), String::new(), String::new());
        for (event, span) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(fence)) => {
                    text.clear();
                    kind = match fence {
                        CodeBlockKind::Fenced(info) => info.split(',').take(1).collect(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::Heading(level)) => {
                    page.anchors.push(anchor_of(&text));
                    if level <= HeadingLevel::H2 {
                        page.sections.push(section);
                        section = Section { title: text.clone(), blocks: Vec::new() };
                    }
                }
                Event::End(TagEnd::CodeBlock) => {
                    let line = source[..span.start].lines().count() + 1;
                    section.blocks.push(Block { kind: kind.clone(), line, text: text.clone() });
                }
                _ => {}
            }
        }
        page.sections.push(section);
        page
    }
}

fn is_made_by_tools(folder: &str) -> bool {
    folder.starts_with('.') || ["target", "node_modules"].contains(&folder)
}

/// As GitHub derives it from a heading.
fn anchor_of(heading: &str) -> String {
    let is_kept = |it: char| it.is_alphanumeric() || " -_".contains(it);
    heading.to_lowercase().replace(|it| !is_kept(it), "").replace(' ', "-")
}
