/** Hands text to the browser as a file to save. */
export function download(filename: string, type: "text/csv" | "application/json", text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = filename;
  link.click();
  // Revoke the address later, since Safari reads the blob after the click has returned.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
