// The entry point of the page that `cyclone draw` writes.
/** @import { View } from "viewer/view" */
import { sourcePanel } from "viewer/source";
import { Viewer } from "viewer/viewer";

/** @type {{view: View, svg: string, source: string[]}} */
const { view, svg, source } = JSON.parse(document.getElementById("data")?.textContent ?? "");
const viewer = new Viewer(sourcePanel(source));
document.body.append(viewer.element);
viewer.show(view, svg);
document.onkeydown = (event) => viewer.press(event);
