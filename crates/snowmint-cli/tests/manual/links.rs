//! Relative links must lead to a file, and to a heading in it if they name one.

use std::path::Path;

use snowmint_manual::{Page, checkout};

fn broken_in<'a>(page: &'a Page, pages: &[Page]) -> Vec<&'a String> {
    let resolves = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let own = checkout().join(&page.path);
        let target = if file.is_empty() { own } else { own.with_file_name("").join(file) };
        let Ok(target) = target.canonicalize() else { return false };
        let is_target = |it: &&Page| target.ends_with(Path::new(&it.path));
        let target = pages.iter().filter(is_target).max_by_key(|it| it.path.len());
        anchor.is_empty() || target.is_some_and(|it| it.anchors.iter().any(|it| it == anchor))
    };
    page.links.iter().filter(|link| !link.contains("://") && !resolves(link)).collect()
}

pub fn all_resolve() {
    let pages = Page::all();
    let broken = pages.iter().map(|page| (&page.path, broken_in(page, &pages)));
    let broken: Vec<_> = broken.filter(|(_, links)| !links.is_empty()).collect();
    assert!(broken.is_empty(), "these links lead nowhere: {broken:#?}");
}

pub fn broken_ones_are_found() {
    let text =
        "# A `b`, c\n[1](#a-b-c) [2](../Cargo.toml) [3](#a-b)\n\n|x|\n|-|\n|![4](absent.png)|";
    let pages = [Page::parse("docs/kinds.md", text)];
    assert_eq!(broken_in(&pages[0], &pages), ["#a-b", "absent.png"]);
}
