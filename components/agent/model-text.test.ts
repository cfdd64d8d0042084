import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, it } from "vitest";
import { ModelText } from "./model-text";

it("gives a model emphasis, but no link, image or HTML of its own", () => {
  const said = [
    "**Pay** at [this page](https://example.invalid) or <https://example.invalid>.",
    "![a leak](https://example.invalid/secret.png)",
    '<img src="x" onerror="alert(1)"><script>alert(2)</script>',
  ].join("\n\n");
  const html = renderToStaticMarkup(createElement(ModelText, null, said));

  expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(["div", "p", "strong"]));
  expect(html).toContain("this page");
  expect(html).toContain("&lt;script&gt;alert(2)");
});
