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

const render = (said: string) => renderToStaticMarkup(createElement(ModelText, null, said));

it("keeps tables and line breaks", () => {
  const html = render("One\nTwo\n\n| GPU | Price |\n|---|---|\n| 4090 | 0.40 |");
  expect(html).toContain("One<br/>");
  expect(html).toContain("<tr><td>4090</td><td>0.40</td></tr>");
});

it.each([
  "3*4*5",
  "2**3 and 2**4",
  "(1+2)*(3+4)*5",
  "3*$0.40*24 h",
  "jobs*rate*hours",
  "~5 to ~7",
  "max_dollars_per_hour",
])("leaves %s as it was written", (said) =>
  expect(render(`It is ${said}, **in all**.`)).toContain(`It is ${said}, <strong>in all</strong>.`),
);
