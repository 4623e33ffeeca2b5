// Builds the page from nodes and text, never from markup, so that no name can become a tag.

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {...Child} children
 */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

/**
 * @template {Element} Found
 * @param {string} selector
 * @param {new () => Found} type
 * @param {ParentNode} [within]
 */
export function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/**
 * Replaces the children only if they differ, so that a selection or a tooltip outlives a refresh.
 * @param {Element} parent
 * @param {...Child} children
 */
export function show(parent, ...children) {
  const fresh = /** @type {Element} */ (parent.cloneNode());
  fresh.append(...children);
  if (!fresh.isEqualNode(parent)) parent.replaceChildren(...fresh.childNodes);
}

/** @param {"good" | "warning" | "bad" | "quiet"} tone @param {string} text */
export const badge = (tone, text) => element("span", `badge ${tone}`, text);

/** A message from the server, with what it puts between backticks set as code. @param {string} text */
export function prose(text) {
  const parts = text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
  return element("span", "", ...parts);
}

/** @param {[string, Child][]} pairs */
export function facts(pairs) {
  const rows = pairs.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return element("dl", "facts", ...rows);
}

/** @param {unknown} error */
export const messageOf = (error) => prose(error instanceof Error ? error.message : String(error));

/**
 * Runs `action`, and shows in the form why it failed, if it does.
 * @param {HTMLFormElement} form
 * @param {() => Promise<void>} action
 */
export async function attempt(form, action) {
  const problem = find(".problem", HTMLElement, form);
  try {
    await action();
    show(problem);
  } catch (error) {
    show(problem, messageOf(error));
  }
}

/**
 * Hands the fields that are filled in to `action` whenever the form is submitted.
 * @param {HTMLFormElement} form
 * @param {(fields: Record<string, string>) => Promise<void>} action
 */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
    attempt(form, () => action(Object.fromEntries(fields.filter(([, value]) => value))));
  });
}
