// The form that asks for a bearer token.

import { h } from "./dom.js";

/** @param {boolean} wasRefused @param {(token: string) => void} submit */
export function signInView(wasRefused, submit) {
  const input = h("input", {
    id: "token",
    type: "password",
    autocomplete: "off",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    title: "A token has only printable ASCII characters, and no spaces",
  });
  const form = h(
    "form",
    { class: "panel sign-in" },
    h("h1", {}, "Sign in"),
    h(
      "p",
      { class: "quiet" },
      "This server wants a bearer token. It is kept in this tab until you sign out or close it.",
    ),
    wasRefused &&
      h("p", { class: "toned bad", role: "alert" }, "The server refused that token. It may have expired."),
    h("label", { for: "token" }, "Bearer token"),
    input,
    h("button", { type: "submit" }, "Sign in"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(input.value.trim());
  });
  return form;
}
