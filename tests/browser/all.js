// One process runs all the tests, so that they share a browser.
import "./page.js";
import "./edits.js";
import "./failures.js";
import "./figures.js";
import "./access.js";
import "./building.js";
