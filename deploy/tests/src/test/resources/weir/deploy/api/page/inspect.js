// Returns what is wrong with the page as it is laid out now. The argument is the width of the screen.
const width = arguments[0];
const faults = new Set();
const report = (what, element) => faults.add(`${what}: <${element.localName}> ${element.textContent.trim().slice(0, 40)}`);
const folded = [...document.querySelectorAll('details:not([open])')];
folded.forEach(details => { details.open = true; });

if (document.documentElement.scrollWidth > width) faults.add(`the page is ${document.documentElement.scrollWidth} wide`);
if (document.querySelectorAll('h1').length !== 1) faults.add('the page needs exactly one h1');

const pixel = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
const known = new Map();
function luminance(colour) {
  if (!known.has(colour)) {
    pixel.fillStyle = colour;
    pixel.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data]
        .map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    known.set(colour, 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05);
  }
  return known.get(colour);
}
function background(element) {
  const colour = getComputedStyle(element).backgroundColor;
  return colour === 'rgba(0, 0, 0, 0)' && element.parentElement ? background(element.parentElement) : colour;
}

for (const element of document.querySelectorAll('body *:not(svg *, option, .skip)')) {
  const style = getComputedStyle(element);
  if (style.overflowX !== 'visible' && !element.matches('svg, input, select') && element.scrollWidth > element.clientWidth + 1) {
    report('cut off', element);
  }
  if (![...element.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim())) continue;
  if (!element.checkVisibility()) {
    // On a phone each cell of a card repeats its column's heading.
    if (!element.closest('.cards thead')) report('hidden', element);
    continue;
  }
  const ratio = luminance(style.color) / luminance(background(element));
  if (Math.max(ratio, 1 / ratio) < 4.5) report('too faint', element);
}

for (const element of document.querySelectorAll('body [title]')) {
  if (!element.closest('[aria-hidden="true"]') && !document.body.innerText.includes(element.title)) report('only for a pointer', element);
}
for (const element of document.querySelectorAll('a, button, summary, select, input:not([type="hidden"])')) {
  if (!element.checkVisibility() || element.closest('[aria-hidden="true"]')) continue;
  element.focus({preventScroll: true, focusVisible: true});
  if (document.activeElement !== element || element.tabIndex !== 0) report('no keyboard reach', element);
  else if (element.matches(':focus-visible') && getComputedStyle(element).outlineStyle === 'none') report('focus does not show', element);
  if (!(element.textContent.trim() || element.ariaLabel || element.labels?.length)) report('no name', element);
}

document.activeElement.blur();
folded.forEach(details => { details.open = false; });
return [...faults].slice(0, 12);
