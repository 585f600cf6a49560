import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["build"] },
    js.configs.recommended,
    { rules: { curly: "error", eqeqeq: "error", "prefer-const": "error" } },
    { files: ["src/**"], languageOptions: { globals: globals.browser } },
    // A test hands some of its functions to the browser.
    { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
