// The rules for .ci/lint-js. The scripts share their top-level names, which ESLint cannot see from
// one file. TypeScript can, and reports any name that is not defined.
module.exports = [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "A recording's text must stay text.",
        })),
      ],
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      eqeqeq: "error",
      strict: ["error", "global"],
    },
  },
];
