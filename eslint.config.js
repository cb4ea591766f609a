import js from "@eslint/js";
import globals from "globals";

const MARKUP_SINKS = "/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML|srcdoc)$/";

export default [
  { ignores: ["**/vendor/", "target/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: `Identifier[name=${MARKUP_SINKS}]`,
          message: "Task text must never be parsed as markup. Build elements instead.",
        },
      ],
    },
  },
  { files: ["tests/**", "cubd/**"], languageOptions: { globals: globals.node } },
];
