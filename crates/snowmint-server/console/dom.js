// Builds the page from nodes and text, never from markup, so that no name can become a tag.

/** Whatever is false or empty is left out. @typedef {Node | string | false | null | undefined} Child */
/** @typedef {"good" | "warning" | "bad" | "quiet"} Tone */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...Child} children
 */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...present(children));
  return made;
}

/**
 * @template {Element} Made
 * @param {Made} made
 * @param {Record<string, string | number>} attributes
 */
export function marked(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, `${value}`);
  return made;
}

/** A part of index.html. @param {string} id */
export function part(id) {
  const found = document.getElementById(id);
  if (found) return found;
  throw new Error(`the page has no #${id}`);
}

/**
 * Changes only what differs, so that the focus and a selection outlive a refresh. Old nodes stand
 * in for new ones, so the children must have no listeners: give those to `replace`.
 * @param {Element} parent
 * @param {...Child} children
 */
export function show(parent, ...children) {
  patchChildren(parent, element("div", "", ...children));
}

/** @param {Element} parent @param {...Child} children */
export const replace = (parent, ...children) => parent.replaceChildren(...present(children));

/** A row with `data-key` stays the same row when others come and go. @param {Node} node */
const keyOf = (node) => (node instanceof HTMLElement ? node.dataset.key : undefined);

/** @param {Element} old @param {Element} fresh */
function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const keys = new Set(wanted.map(keyOf));
  for (const child of [...old.children]) if (keyOf(child) && !keys.has(keyOf(child))) child.remove();
  wanted.forEach((child, index) => {
    const current = old.childNodes[index];
    if (!current || keyOf(current) !== keyOf(child)) old.insertBefore(child, current ?? null);
    else if (!current.isEqualNode(child)) patch(current, child);
  });
  while (old.childNodes.length > wanted.length) old.lastChild?.remove();
}

/** @param {ChildNode} old @param {ChildNode} fresh */
function patch(old, fresh) {
  const areAlike = old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName;
  // The content policy forbids setting `style` as an attribute.
  if (!areAlike || fresh.hasAttribute("style")) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  patchChildren(old, fresh);
}
