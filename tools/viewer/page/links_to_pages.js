// A sweep's report holds the page of each run, and opens it in a tab of its own.
/** @type {Record<string, string>} */
const pages = JSON.parse(document.getElementById('data')?.textContent ?? '{}');
const addresses = new Map(Object.entries(pages).map(([name, html]) =>
  [name, URL.createObjectURL(new Blob([html], {type: 'text/html'}))]));

for (const link of document.querySelectorAll('a.run')) {
  link.setAttribute('href', addresses.get(link.getAttribute('href') ?? '') ?? '');
  link.setAttribute('target', '_blank');
}

export {};
