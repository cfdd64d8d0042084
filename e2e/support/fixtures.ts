import { test as base, expect, type Page } from "@playwright/test";
import { Product, type ProductOptions } from "@/test/product";

export { expect, Product };

/** Holds one product at a time, so that the tests of a file share a start-up and other files get a fresh one. */
class ProductPerFile {
  private current: { key: string; product: Product } | undefined;

  async get(file: string, options: ProductOptions): Promise<Product> {
    const key = JSON.stringify([file, options]);
    if (this.current?.key !== key) {
      await this.remove();
      this.current = { key, product: new Product(options) };
      await this.current.product.start();
    }
    return this.current.product;
  }

  async remove(): Promise<void> {
    await this.current?.product.remove();
    this.current = undefined;
  }
}

export async function signIn(page: Page, { token }: Product): Promise<void> {
  await expect(await page.request.post("/api/sign-in", { data: { token } })).toBeOK();
}

interface Fixtures {
  productOptions: ProductOptions;
  /** The sandbox unless `productOptions` says otherwise. Override it to start one against mocks of your own. */
  product: Product;
  /** False leaves signing in to the test. */
  signedIn: boolean;
}

/** `page` is signed in to `product`, and a test fails if the page throws or breaks the content security policy. */
export const test = base.extend<Fixtures, { products: ProductPerFile }>({
  productOptions: [{}, { option: true }],
  signedIn: [true, { option: true }],

  products: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const products = new ProductPerFile();
      await use(products);
      await products.remove();
    },
    { scope: "worker" },
  ],

  product: async ({ products, productOptions }, use, testInfo) => {
    await use(await products.get(testInfo.file, productOptions));
  },

  baseURL: ({ product }, use) => use(product.url),

  page: async ({ page, product, signedIn }, use, testInfo) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    if (signedIn) await signIn(page, product);
    await use(page);
    if (testInfo.status !== testInfo.expectedStatus)
      await testInfo.attach("server log", { body: product.stderr });
    expect(faults).toEqual([]);
  },
});
