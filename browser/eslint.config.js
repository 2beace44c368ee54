// Run from the repository's root, since ESLint looks at nothing above its working directory.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": ["error", { destructuring: "all" }] } },
  {
    files: ["crates/tenure-server/page/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A cluster's text must stay text: use dom.js.",
        })),
      ],
    },
  },
  { files: ["browser/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
