//! The files of the web page, embedded in the binary.

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const JS: &str = "text/javascript; charset=utf-8";
const SVG: &str = "image/svg+xml";

/// The URL path, content type and text of each file.
#[rustfmt::skip]
pub(crate) const FILES: &[(&str, &str, &str)] = &[
    ("/", HTML, include_str!("../page/index.html")),
    ("/assets/icon.svg", SVG, include_str!("../page/icon.svg")),
    ("/assets/style.css", CSS, include_str!("../page/style.css")),
    ("/assets/api.js", JS, include_str!("../page/api.js")),
    ("/assets/commands.js", JS, include_str!("../page/commands.js")),
    ("/assets/dom.js", JS, include_str!("../page/dom.js")),
    ("/assets/fields.js", JS, include_str!("../page/fields.js")),
    ("/assets/graph.js", JS, include_str!("../page/graph.js")),
    ("/assets/header.js", JS, include_str!("../page/header.js")),
    ("/assets/history.js", JS, include_str!("../page/history.js")),
    ("/assets/impact.js", JS, include_str!("../page/impact.js")),
    ("/assets/keys.js", JS, include_str!("../page/keys.js")),
    ("/assets/layout.js", JS, include_str!("../page/layout.js")),
    ("/assets/linediff.js", JS, include_str!("../page/linediff.js")),
    ("/assets/list.js", JS, include_str!("../page/list.js")),
    ("/assets/main.js", JS, include_str!("../page/main.js")),
    ("/assets/object.js", JS, include_str!("../page/object.js")),
    ("/assets/orphans.js", JS, include_str!("../page/orphans.js")),
    ("/assets/overview.js", JS, include_str!("../page/overview.js")),
    ("/assets/ownership.js", JS, include_str!("../page/ownership.js")),
    ("/assets/panel.js", JS, include_str!("../page/panel.js")),
    ("/assets/parts.js", JS, include_str!("../page/parts.js")),
    ("/assets/release.js", JS, include_str!("../page/release.js")),
    ("/assets/route.js", JS, include_str!("../page/route.js")),
    ("/assets/rows.js", JS, include_str!("../page/rows.js")),
    ("/assets/signin.js", JS, include_str!("../page/signin.js")),
    ("/assets/store.js", JS, include_str!("../page/store.js")),
    ("/assets/undeclared.js", JS, include_str!("../page/undeclared.js")),
    ("/assets/words.js", JS, include_str!("../page/words.js")),
];
